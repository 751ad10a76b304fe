"""Load what save.py wrote, from the folder in TF_HARNESS_INPUTS, and compare the predictions.

python load.py checkpoint|saved-model|saved-model-signature|hdf5|keras
"""

import os
import sys

import numpy as np
import tensorflow as tf

# isort: split
from network import ROWS, build


def from_checkpoint():
    model = build()
    tf.train.Checkpoint(model=model).read("checkpoint/model").expect_partial()
    return model(ROWS)


def from_signature():
    loaded = tf.saved_model.load("saved_model")
    (output,) = loaded.signatures["serving_default"](tf.constant(ROWS)).values()
    return output


def with_keras(path):
    return tf.keras.models.load_model(path, compile=False)(ROWS)


PATHS = {"saved-model": "saved_model", "hdf5": "model.h5", "keras": "model.keras"}
OTHERS = {"checkpoint": from_checkpoint, "saved-model-signature": from_signature}

os.chdir(os.environ.get("TF_HARNESS_INPUTS", "."))
(kind,) = sys.argv[1:]
predictions = with_keras(PATHS[kind]) if kind in PATHS else OTHERS[kind]()
is_same = np.allclose(predictions, np.load("predictions.npy"), atol=1e-5)
assert is_same, "the loaded model predicts other values"
