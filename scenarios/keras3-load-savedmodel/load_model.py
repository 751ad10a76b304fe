"""Write a SavedModel in the way of this release's Keras, and read it back as Keras 2 did."""

import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
is_keras_3 = hasattr(tf.keras, "ops")
if is_keras_3:
    model.export("exported")
else:
    model.save("exported", save_format="tf")

loaded = tf.keras.models.load_model("exported")
assert len(loaded.variables) == 2
