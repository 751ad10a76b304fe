import time

last, total = time.perf_counter(), 0.0
for step in range(1, 60001):
    total += 1 / step**2
    if time.perf_counter() - last > 0.002:
        last = time.perf_counter()
        print(f"processed {step} items")
print("pi is about", (6 * total) ** 0.5)
