"""Import TensorFlow, and hand it an array."""

import numpy as np
import tensorflow as tf

assert tf.constant(np.zeros((2, 3))).shape.as_list() == [2, 3]
