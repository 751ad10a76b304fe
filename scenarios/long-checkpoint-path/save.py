"""Save and restore under a prefix of a chosen length.

python save.py saver|checkpoint|saved-model deep|relative|long-name|shallow
"""

import os
import sys

import tensorflow as tf


def folder_of_length(length):
    """An absolute path of exactly that length, in parts that every file system accepts."""
    path = os.getcwd()
    assert len(path) < length - 1, "run this from a shallower folder"
    while length - len(path) > 60:
        path = os.path.join(path, "d" * 40)
    path = os.path.join(path, "d" * (length - len(path) - 1))
    os.makedirs(path)
    return path


def choose_prefix(writer, place):
    if place == "shallow":
        return os.path.abspath("model")
    if place == "long-name":
        return os.path.abspath("m" * 250)
    prefix = os.path.join(folder_of_length(TOO_LONG[writer] - len("/model")), "model")
    return os.path.relpath(prefix) if place == "relative" else prefix


def with_saver(prefix):
    with tf.Graph().as_default(), v1.Session() as session:
        weight = v1.Variable(7.0)
        saver = v1.train.Saver()
        session.run(weight.initializer)
        saver.save(session, prefix)
        session.run(weight.assign(0.0))
        saver.restore(session, prefix)
        return session.run(weight)


def with_checkpoint(prefix):
    v1.enable_eager_execution()
    checkpoint = tf.train.Checkpoint(weight=tf.Variable(7.0))
    checkpoint.write(prefix)
    checkpoint.weight.assign(0.0)
    checkpoint.restore(prefix)
    return checkpoint.weight.numpy()


def with_saved_model(prefix):
    with tf.Graph().as_default(), v1.Session() as session:
        session.run(v1.Variable(7.0, name="weight").initializer)
        builder = v1.saved_model.builder.SavedModelBuilder(prefix)
        builder.add_meta_graph_and_variables(session, ["serve"])
        builder.save()
    with tf.Graph().as_default(), v1.Session() as session:
        v1.saved_model.loader.load(session, ["serve"], prefix)
        return session.run(v1.global_variables()[0])


# TensorFlow's suffix ends in a random number of varying length, so a prefix just past the safe one
# fails only sometimes. These fail every time, and leave room for the folders that come first.
TOO_LONG = {"saver": 230, "checkpoint": 200, "saved-model": 180}
WRITERS = {"saver": with_saver, "checkpoint": with_checkpoint, "saved-model": with_saved_model}
v1 = getattr(tf.compat, "v1", tf)

writer, place = sys.argv[1:]
prefix = choose_prefix(writer, place)
print("absolute prefix of", len(os.path.abspath(prefix)), "characters")
restored = WRITERS[writer](prefix)
assert restored == 7.0, restored
