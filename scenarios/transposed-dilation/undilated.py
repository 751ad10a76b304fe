"""Without the argument, every release does what Keras 2 did with it."""

import numpy as np
import tensorflow as tf

options = {"padding": "same", "kernel_initializer": "ones"}
layer = tf.keras.layers.Conv3DTranspose(1, 3, **options)
model = tf.keras.Sequential([tf.keras.layers.InputLayer((3, 3, 3, 1)), layer])
voxel = np.zeros((1, 3, 3, 3, 1), "float32")
voxel[0, 1, 1, 1] = 1
reached = np.count_nonzero(model.predict(voxel, verbose=0))
assert reached == 27, f"the voxel reaches {reached} places where it reached 27"
