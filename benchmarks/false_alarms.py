"""Compare a release with itself 20 times beside a busy neighbour, against one timing of each."""

import collections
import multiprocessing
import os
import random
import tempfile
import time
from pathlib import Path

from harness import api
from harness.engine.results import amounts
from harness.engine.results.statistics import USUAL_SIZE

RELEASE = "1.2.1"  # It takes up to 1,200 runs, and this one is the quickest to import.
COMPARISONS = 20
SCRIPT = """
import tensorflow as tf

rows = tf.random_normal([64, 64])
total = tf.reduce_sum(tf.matmul(rows, rows))
with tf.Session() as session:
    for _ in range(1500):
        session.run(total)
"""


def neighbour(seed: int) -> None:
    """Bursts of work, which are harder on a measurement than a steady load."""
    chance = random.Random(seed)
    while True:
        until = time.monotonic() + chance.uniform(0.5, 6)
        while time.monotonic() < until:
            bytearray(8 << 20)
        time.sleep(chance.uniform(0.5, 6))


def main() -> None:
    shifts: collections.Counter[str] = collections.Counter()
    by_one_timing = 0
    for seed in range(os.cpu_count() or 1):
        multiprocessing.Process(target=neighbour, args=(seed,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as store:
        os.environ["TF_HARNESS_STORE"] = str(Path(store, "results.db"))
        (script := Path(folder, "multiply.py")).write_text(SCRIPT)
        request = api.Request(script, measure="time", backend="local")
        for _ in range(COMPARISONS):
            found = api.diff(RELEASE, RELEASE, request).measured[0].comparisons[0]
            print(amounts.sentence(found), flush=True)
            shifts[found.shift] += 1
            low, high = sorted((found.before[0], found.after[0]))
            by_one_timing += high > low * (1 + USUAL_SIZE)
    alarms = shifts["worse"] + shifts["better"]
    print(f"{alarms} alarms, {shifts['same']} the same and {shifts['unknown']} unknown.")
    print(f"One timing of each side, at the same tolerance: {by_one_timing} alarms.")


if __name__ == "__main__":
    main()
