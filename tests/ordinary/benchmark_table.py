import timeit

print("size     best     mean")
for size in (100, 1000, 10000):
    times = timeit.repeat(f"sorted(range({size}))", number=20, repeat=3)
    print(f"{size:<8} {min(times):.6f} {sum(times) / 3:.6f}")
