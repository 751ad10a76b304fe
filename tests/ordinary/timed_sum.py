import time

start = time.time()
total = sum(i * i for i in range(200000))
print("sum of squares:", total)
print("--- %s seconds ---" % (time.time() - start))
