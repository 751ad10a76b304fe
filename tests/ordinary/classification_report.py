import random

import numpy as np

truth = [random.randrange(3) for _ in range(60)]
guess = [each if random.random() < 0.8 else random.randrange(3) for each in truth]
matrix = np.zeros((3, 3), int)
np.add.at(matrix, (truth, guess), 1)
print("              precision    recall   support")
for kind, name in enumerate(("setosa", "versicolor", "virginica")):
    print(
        f"{name:>12} {matrix[kind, kind] / matrix[:, kind].sum():10.2f} {matrix[kind, kind] / matrix[kind].sum():9.2f} {matrix[kind].sum():9}"
    )
print(matrix)
