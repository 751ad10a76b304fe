"""Read a dataset to its end."""

import tensorflow as tf

total = sum(int(number) for number in tf.data.Dataset.range(5))
assert total == 10, total
