"""The same model and data, from tensors whose shapes are known."""

import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices((tf.ones([8, 4]), tf.ones([8, 1])))

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(4,))])
model.compile(optimizer="sgd", loss="mse")
model.fit(dataset.batch(2), steps_per_epoch=4, verbose=0)
