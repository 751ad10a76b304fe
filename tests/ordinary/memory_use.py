import random
import shutil
import tracemalloc

tracemalloc.start()
data = [str(i) for i in range(random.randint(20000, 21000))]
now, peak = tracemalloc.get_traced_memory()
print(f"Memory: {now / 1e6:.2f} MB (peak {peak / 2**20:.1f}MiB)")
print("free disk", shutil.disk_usage(".").free // 2**20, "MB")
print("mean length", round(sum(map(len, data[:20000])) / 20000, 3))
