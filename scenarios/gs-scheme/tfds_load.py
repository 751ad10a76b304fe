"""tfds.load with its data in a bucket. A made-up dataset stands for MNIST, to need no download."""

import os

import tensorflow as tf
import tensorflow_datasets as tfds


class Digits(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        features = tfds.features.FeaturesDict({"digit": tf.int64})
        return tfds.core.DatasetInfo(builder=self, features=features)

    def _split_generators(self, dl_manager):
        return [tfds.core.SplitGenerator(name="train")]

    def _generate_examples(self):
        for digit in range(10):
            yield digit, {"digit": digit}


# tfds would first ask its own public bucket about the dataset, without going through TensorFlow.
tfds.core.utils.gcs_utils.gcs_files = lambda prefix_filter=None: []

data_dir = os.environ["TF_HARNESS_BUCKET"] + "/datasets"
dataset = tfds.load("digits", split="train", data_dir=data_dir)
digits = sorted(int(example["digit"]) for example in dataset)
assert digits == list(range(10)), digits
