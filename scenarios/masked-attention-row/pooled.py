"""With weights of 1, the token gives its own 1, and the padding used to give the mean, 1.5."""

import numpy as np
import tensorflow as tf

x = tf.constant([[[1.0], [2.0]]])
is_token = np.array([[True, False]])
attention = tf.keras.layers.MultiHeadAttention(1, 1, dropout=0.1)
attention(x, x)
attention.set_weights([np.ones_like(each) * (each.ndim == 3) for each in attention.get_weights()])
outputs = attention(x, x, attention_mask=tf.constant(is_token[:, :, None] & is_token[:, None, :]))

found = float(tf.reduce_mean(outputs))
assert abs(found - 1.25) < 1e-4, f"the pooled output is {found:.2f} where it was 1.25"
