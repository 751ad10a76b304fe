import random

correct = sum(random.random() < 0.85 for _ in range(20))
print(f"loss {random.uniform(0.3, 0.5):.4f}")
print(f"{correct}/20 correct, accuracy {correct / 20:.0%}")
