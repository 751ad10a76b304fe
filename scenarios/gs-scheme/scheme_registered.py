"""Ask about a path with no bucket, which a build answers without any network."""

import tensorflow as tf

try:
    tf.io.gfile.stat("gs://")
except tf.errors.InvalidArgumentError:
    print("the GCS client is there, and wants the name of a bucket")
else:
    raise AssertionError("a path with no bucket was accepted")
