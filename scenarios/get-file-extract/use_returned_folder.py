"""This finds the files under both layouts."""

import pathlib
import zipfile

import tensorflow as tf

here = pathlib.Path.cwd()
with zipfile.ZipFile("remote.zip", "w") as archive:
    archive.writestr("corpus/train.txt", "hello")

returned = tf.keras.utils.get_file(
    "corpus.zip", (here / "remote.zip").as_uri(), extract=True, cache_dir=str(here)
)
path = pathlib.Path(returned)
folder = path if path.is_dir() else path.parent
assert (folder / "corpus" / "train.txt").read_text() == "hello"
