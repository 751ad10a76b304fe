"""Keep the data on disk, where every build reads it. `gcloud storage cp -r` makes the copy."""

import os

import tensorflow as tf

path = os.path.join("data", "bytes.bin")
content = bytes(range(256)) * 300
os.mkdir("data")
with open(path, "wb") as file:
    file.write(content)

with tf.io.gfile.GFile(path, "rb") as file:
    assert file.read() == content, "tf.io.gfile read other bytes"
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    assert session.run(tf.io.read_file(path)) == content, "tf.io.read_file read other bytes"
