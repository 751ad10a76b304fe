"""Train the model, and save it to runs/."""

import argparse
import json
import os
from pathlib import Path

from pumps import model, readings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=20)
epochs = parser.parse_args().epochs

network = model.build()
network.fit(readings.batches(model.SETTINGS["batch_size"]), epochs=epochs, verbose=2)
loss = network.evaluate(*readings.load(), verbose=0)

Path("runs").mkdir(exist_ok=True)
network.save("runs/model.keras")
Path(os.environ.get("TF_HARNESS_METRICS", "runs/metrics.json")).write_text(
    json.dumps({"loss": loss})
)
