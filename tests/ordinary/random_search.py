import json
import random

trials = [
    {
        "units": random.choice([16, 32, 64]),
        "dropout": random.choice([0.1, 0.5]),
        "score": random.random(),
    }
    for _ in range(5)
]
for number, trial in enumerate(trials):
    print(f"Trial {number} finished:", trial)
with open("best.json", "w") as file:
    json.dump(max(trials, key=lambda trial: trial["score"]), file)
