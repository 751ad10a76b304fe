"""Load the sensor readings."""

from pathlib import Path

import numpy as np
import tensorflow as tf

FILE = Path(__file__).parent.parent / "data" / "readings.csv"


def load():
    table = np.loadtxt(FILE, delimiter=",", skiprows=1, dtype="float32")
    return table[:, :4], table[:, 4:]


def batches(size):
    return tf.data.Dataset.from_tensor_slices(load()).batch(size)
