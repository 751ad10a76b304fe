import datetime
import json
import os

folder = os.path.join("runs", datetime.datetime.now().strftime("%Y%m%d-%H%M%S-%f"))
os.makedirs(folder)
with open(os.path.join(folder, "history.json"), "w") as file:
    json.dump({"loss": [0.9, 0.5, 0.3], "val_loss": [1.0, 0.7, 0.6]}, file)
print("Logs are in", folder)
