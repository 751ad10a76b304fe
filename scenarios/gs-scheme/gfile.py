"""The call in which the report fails, then a write, a read, a listing and a removal."""

import os
import sys

import tensorflow as tf

folder = os.environ["TF_HARNESS_BUCKET"] + "/data"
path = folder + "/bytes.bin"
# Windows builds cannot upload the control character 0x1A, which is a fault of its own.
content = bytes(range(0 if "--every-byte" in sys.argv else 32, 256)) * 300

assert not tf.io.gfile.exists(path), "the file exists before it is written"
with tf.io.gfile.GFile(path, "wb") as file:
    file.write(content)
with tf.io.gfile.GFile(path, "rb") as file:
    assert file.read() == content, "other bytes came back"
assert tf.io.gfile.listdir(folder) == ["bytes.bin"], "the file is not listed"
tf.io.gfile.remove(path)
assert not tf.io.gfile.exists(path), "the file exists after it is removed"
