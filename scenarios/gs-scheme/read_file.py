"""The file operations, which on some builds know other file systems than tf.io.gfile does."""

import os

import tensorflow as tf

path = os.environ["TF_HARNESS_BUCKET"] + "/data/bytes.bin"
content = bytes(range(32, 256)) * 300  # Windows builds cannot upload the byte 0x1A.

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    session.run(tf.io.write_file(path, content))
    assert session.run(tf.io.read_file(path)) == content, "other bytes came back"
