"""Initialise a model on a remote worker from a checkpoint, as TPUEstimator does.

    python restore.py local|bucket|renamed-meta|misspelt-folder|no-worker

init_from_checkpoint reads the checkpoint's index on the client, and leaves the restore to whichever
device holds the variable.
"""

import os
import sys

import tensorflow as tf


def write_checkpoint(prefix):
    with tf.Graph().as_default(), v1.Session() as session:
        session.run(v1.get_variable("weights", initializer=WEIGHTS).initializer)
        v1.train.Saver().save(session, prefix)


def initialise_from(prefix, target, device):
    with tf.Graph().as_default():
        with tf.device(device):
            weights = v1.get_variable("weights", shape=[3])
        v1.train.init_from_checkpoint(prefix, {"weights": "weights"})
        with v1.Session(target) as session:
            session.run(v1.global_variables_initializer())
            return list(session.run(weights))


WEIGHTS = [1.5, -2.0, 42.0]
v1 = tf.compat.v1
(way,) = sys.argv[1:]

folder = os.path.abspath(os.path.join("My Drive", "pretrained_model"))
os.makedirs(folder)
prefix = os.path.join(folder, "model.ckpt")
write_checkpoint(prefix)

if way == "bucket":
    bucket = os.environ["TF_HARNESS_BUCKET"]
    for name in os.listdir(folder):
        tf.io.gfile.copy(os.path.join(folder, name), bucket + "/pretrained/" + name)
    prefix = bucket + "/pretrained/model.ckpt"
elif way == "renamed-meta":
    os.rename(prefix + ".meta", prefix)
elif way == "misspelt-folder":
    prefix = prefix.replace("pretrained_model", "pretrain_model")

if way == "no-worker":
    restored = initialise_from(prefix, "", "/cpu:0")
else:
    restored = initialise_from(prefix, os.environ["TF_HARNESS_TPU_WORKER"], "/job:tpu_worker")
assert restored == WEIGHTS, restored
