import random
import sys

for done in [*sorted(random.sample(range(100), 5)), 100]:
    rate = random.uniform(80, 400)
    sys.stderr.write(
        f"\rtrain: {done:3}%|{'█' * (done // 10):10}| {done}/100 [00:0{random.randint(0, 3)}<00:00, {rate:.2f}it/s, loss={2 / (done + 1):.3g}]"
    )
sys.stderr.write("\n")
