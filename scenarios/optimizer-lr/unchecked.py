"""A warning is the only sign that the rate was dropped."""

import tensorflow as tf

tf.keras.optimizers.SGD(lr=0.5)
