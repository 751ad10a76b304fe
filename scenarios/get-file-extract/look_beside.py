"""A file: address stands for the download."""

import pathlib
import zipfile

import tensorflow as tf

here = pathlib.Path.cwd()
with zipfile.ZipFile("remote.zip", "w") as archive:
    archive.writestr("corpus/train.txt", "hello")

returned = tf.keras.utils.get_file(
    "corpus.zip", (here / "remote.zip").as_uri(), extract=True, cache_dir=str(here)
)
wanted = pathlib.Path(returned).parent / "corpus" / "train.txt"
assert wanted.exists(), "get_file unpacked the archive somewhere else"
