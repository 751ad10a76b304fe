"""Whether a build of TensorFlow supports `gs://`, and the making of one from source."""
