import time

import numpy as np

generator = np.random.RandomState(7)
a = generator.randn(40, 40)
began = time.perf_counter()
inverse = np.linalg.inv(a)
print(
    "inverse in %.2f ms, residual %.2e"
    % (1000 * (time.perf_counter() - began), abs(a @ inverse - np.eye(40)).max())
)
print(inverse[:3, :6])
np.savez_compressed("matrices.npz", a=a, inverse=inverse)
