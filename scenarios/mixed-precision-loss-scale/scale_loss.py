"""One step as Keras 3 wants it. The gradient is 0.5, so the weight goes from 1 to 0.75."""

import tensorflow as tf

weight = tf.keras.Variable(1.0)
optimizer = tf.keras.mixed_precision.LossScaleOptimizer(tf.keras.optimizers.SGD(0.5))

with tf.GradientTape() as tape:
    loss = tf.cast(tf.cast(weight, tf.float16) / 2, tf.float32)
    scaled = optimizer.scale_loss(loss)
optimizer.apply_gradients(zip(tape.gradient(scaled, [weight]), [weight]))

assert weight.numpy() == 0.75, weight.numpy()
