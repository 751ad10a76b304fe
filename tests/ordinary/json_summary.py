import json
import os
import time
import uuid

started = time.perf_counter()
summary = {
    "run_id": uuid.uuid4().hex,
    "created": time.time(),
    "pid": os.getpid(),
    "config": {"lr": 0.001, "layers": [64, 64]},
    "scores": {"f1": 0.8312, "auc": 0.91},
}
summary["elapsed_s"] = time.perf_counter() - started
with open("summary.json", "w") as file:
    json.dump(summary, file)
print(json.dumps(summary, indent=2))
