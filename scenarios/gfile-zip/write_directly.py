"""Writing raises nothing."""

import pathlib
import zipfile

import tensorflow as tf

# A GFile that can also read needs the file to be there already.
pathlib.Path("data.zip").touch()
with tf.io.gfile.GFile("data.zip", "w+b") as file, zipfile.ZipFile(file, "w") as archive:
    archive.writestr("labels.csv", "cat,dog")

try:
    read_back = zipfile.ZipFile("data.zip").read("labels.csv")
except (zipfile.BadZipFile, KeyError) as error:
    read_back = error
assert read_back == b"cat,dog", f"the archive that GFile wrote cannot be read back: {read_back}"
