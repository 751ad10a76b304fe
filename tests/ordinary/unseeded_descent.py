import random

weight = random.gauss(0, 1)
for step in range(200):
    x = random.gauss(0, 1)
    error = weight * x - (3 * x + random.gauss(0, 0.1))
    weight -= 0.05 * error * x
    if step % 20 == 0:
        print(step, error**2, weight)
print(f"learned w={weight:.2f}")
