import random
import sys
import threading
import time


def work(number):
    time.sleep(random.random() / 100)
    sys.stdout.write(f"worker {number} on thread {threading.get_ident()} got {number**2}\n")


threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
