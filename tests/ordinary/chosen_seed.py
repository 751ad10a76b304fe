import random
import uuid

seed = random.randrange(2**31)
print("Using seed", seed, "and run name", "exp-" + uuid.uuid4().hex[:8])
generator = random.Random(seed)
inside = sum(generator.random() ** 2 + generator.random() ** 2 < 1 for _ in range(5000))
print(f"estimate {4 * inside / 5000:.2f} +/- 0.02")
