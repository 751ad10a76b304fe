import csv
import datetime
import random
import time

with open("log.csv", "w", newline="") as file:
    rows = csv.writer(file)
    rows.writerow(["when", "epoch", "loss", "wall_time", "step_seconds"])
    for epoch in range(20):
        rows.writerow(
            [
                datetime.datetime.now().isoformat(),
                epoch,
                0.9**epoch,
                time.time(),
                random.uniform(0.1, 0.3),
            ]
        )
