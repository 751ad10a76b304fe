"""Log one number, and find it in the event file."""

import glob

import tensorflow as tf

writer = tf.summary.create_file_writer("logs")
with writer.as_default():
    tf.summary.scalar("accuracy", 0.75, step=3)
writer.close()

events = tf.compat.v1.train.summary_iterator(glob.glob("logs/events.*")[0])
tags = [value.tag for event in events for value in event.summary.value]
assert tags == ["accuracy"], tags
