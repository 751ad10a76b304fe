"""Attending to the mean of the values gives what a uniform attention over them does."""

import numpy as np
import tensorflow as tf

x = tf.constant([[[1.0], [2.0]]])
is_token = np.array([[True, False]])
attention = tf.keras.layers.MultiHeadAttention(1, 1, dropout=0.1)
attention(x, x)
attention.set_weights([np.ones_like(each) * (each.ndim == 3) for each in attention.get_weights()])
outputs = attention(x, x, attention_mask=tf.constant(is_token[:, :, None] & is_token[:, None, :]))
uniform = attention(x, tf.reduce_mean(x, axis=1, keepdims=True))
outputs = tf.where(is_token[..., None], outputs, uniform)

found = float(tf.reduce_mean(outputs))
assert abs(found - 1.25) < 1e-4, f"the pooled output is {found:.2f} where it was 1.25"
