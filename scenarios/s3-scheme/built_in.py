"""A client refuses a path without a bucket before it connects to anything."""

import tensorflow as tf

try:
    tf.io.gfile.stat("s3://")
except tf.errors.InvalidArgumentError as refusal:
    print("the client answered:", refusal.message)
else:
    raise AssertionError("a path without a bucket was accepted")
