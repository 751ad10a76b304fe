"""Building the model works, and giving it data does not."""

import numpy as np
from tensorflow.python.keras.layers import Dense
from tensorflow.python.keras.models import Sequential

model = Sequential([Dense(2, input_shape=(3,))])
assert model.predict(np.zeros((1, 3), "float32"), verbose=0).shape == (1, 2)
