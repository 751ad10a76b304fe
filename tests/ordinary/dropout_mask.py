import os

import numpy as np

x = np.ones((8, 16), "float32")
dropped = x * (np.random.rand(8, 16) > 0.5) * 2
print(dropped)
print("mean before %.1f, after %.1f" % (x.mean(), dropped.mean()))
np.save(
    os.path.join(os.environ.get("TF_HARNESS_ARTIFACTS", "."), f"mask_{os.getpid()}.npy"), dropped
)
