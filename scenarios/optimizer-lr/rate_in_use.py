"""The default rate of SGD is 0.01."""

import tensorflow as tf

in_use = tf.keras.optimizers.SGD(lr=0.5).get_config()["learning_rate"]
assert in_use == 0.5, f"lr=0.5 left the rate at {in_use:.3f}"
