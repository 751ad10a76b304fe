import csv
import os
import random

rows = [(i, i * 0.5, "" if i % 7 == 0 else i % 3) for i in range(200)]
random.shuffle(rows)
for name, part in (("train.csv", rows[:160]), ("test.csv", rows[160:])):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([("id", "x", "label"), *part])
    print(f"{name}: {len(part)} rows, {os.path.getsize(name)} bytes")
