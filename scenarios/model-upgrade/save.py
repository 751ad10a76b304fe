"""Save one model in each format, with what it predicts, to the current folder."""

import numpy as np
import tensorflow as tf

# isort: split
from network import ROWS, build

model = build()
np.save("predictions.npy", model(ROWS))

tf.train.Checkpoint(model=model).write("checkpoint/model")
model.save("model.h5")
model.save("model.keras")
if hasattr(tf.keras, "ops"):  # Keras 3 writes a SavedModel only through export.
    model.export("saved_model")
else:
    model.save("saved_model")
