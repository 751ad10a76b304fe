"""Ask for the policy that TensorFlow would fall back to."""

import tensorflow as tf

options = tf.data.Options()
options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
dataset = tf.data.Dataset.from_tensor_slices(tf.range(12.0)).batch(3).with_options(options)

distributed = tf.distribute.MirroredStrategy().experimental_distribute_dataset(dataset)
assert sum(1 for _ in distributed) == 4
