"""Leave the sharding policy at AUTO."""

import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(tf.range(12.0)).batch(3)

distributed = tf.distribute.MirroredStrategy().experimental_distribute_dataset(dataset)
assert sum(1 for _ in distributed) == 4
