"""An environment's health check: import TensorFlow, run one operation, and load `tf.keras`.

It is run as a case. The host reads the steps that it prints, and takes all that comes before the
first as the output of a bare import.
"""

import tensorflow as tf


def passed(step: str) -> None:
    print("\nhealth: " + step, flush=True)


passed("import")

release = tuple(int(part) for part in tf.__version__.split(".")[:2])
if release >= (2, 0):
    total = tf.add(2, 3).numpy()
else:
    with tf.Session() as session:
        total = session.run(tf.add(2, 3))
if total != 5:
    raise ArithmeticError(f"2 + 3 gave {total}")
passed("operation")

if release >= (1, 4):  # The first release with tf.keras.
    tf.keras.layers.Dense(1)
passed("keras")
