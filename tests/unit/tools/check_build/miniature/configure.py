"""Asks a question and writes an rc file, as TensorFlow's does."""

import os

optimisation = input("Optimisation flags [-O1]: ") or "-O1"
with open(".tf_configure.bazelrc", "w") as file:
    file.write(f'build --action_env PYTHON_BIN_PATH="{os.environ["PYTHON_BIN_PATH"]}"\n')
    file.write(f"build:opt --copt={optimisation}\n")
