"""Whether a build of TensorFlow supports `gs://`, why not, and what to change."""
