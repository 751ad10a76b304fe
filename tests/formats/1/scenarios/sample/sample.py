import json
import os
import sys
import warnings

if sys.argv[1] == "raises":
    raise ValueError("the symptom")
if sys.argv[1] == "warns":
    warnings.warn("a caution: é", stacklevel=1)
if sys.argv[1] == "aborts":
    os.abort()
if sys.argv[1] == "saves":
    with open("model", "w") as model, open(os.environ["TF_HARNESS_METRICS"], "w") as metrics:
        model.write("weights")
        json.dump({"loss": 0.25}, metrics)
