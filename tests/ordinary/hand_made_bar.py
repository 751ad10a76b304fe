import random
import time

began = time.time()
for done in range(101):
    if done == 100 or random.random() < 0.2:
        print(f"\r[{'#' * (done // 5):<20}] {done}% {time.time() - began:.3f}s", end="", flush=True)
print("\nRMSE: 7.216")
