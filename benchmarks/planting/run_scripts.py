"""Beside TensorFlow, print what each script prints with the fault that is named beside it."""

import json
import os
import sys
import tempfile

import tensorflow as tf

tf.keras.layers  # noqa: B018 - loaded once, for every fork.

printed = []
for fault, script in json.load(sys.stdin):
    with tempfile.TemporaryFile() as output:
        if not os.fork():
            os.dup2(output.fileno(), 1)
            os.environ["PLANTED"] = fault
            try:
                exec(script, {})
            except Exception as error:
                print(type(error).__name__)
            sys.stdout.flush()
            os._exit(0)
        os.wait()
        output.seek(0)
        printed.append(output.read().decode())
print(json.dumps(printed))
