"""The GFile sees one write and no seek."""

import io
import zipfile

import tensorflow as tf

memory = io.BytesIO()
with zipfile.ZipFile(memory, "w") as archive:
    archive.writestr("labels.csv", "cat,dog")
with tf.io.gfile.GFile("data.zip", "wb") as file:
    file.write(memory.getvalue())

assert zipfile.ZipFile("data.zip").read("labels.csv") == b"cat,dog"
