"""The full name works on every release."""

import tensorflow as tf

in_use = tf.keras.optimizers.SGD(learning_rate=0.5).get_config()["learning_rate"]
assert in_use == 0.5, in_use
