import random

for epoch in range(1, 4):
    print(f"Epoch {epoch}/3")
    for step in sorted(random.sample(range(1, 50), random.randint(2, 9))):
        print(
            f"\r{step:2}/50 [====>.....] - ETA: {random.randint(0, 3)}s - loss: {random.random():.4f}",
            end="",
        )
    loss, acc = 1 / epoch + random.gauss(0, 0.05), 0.9 - 0.2 / epoch + random.gauss(0, 0.01)
    print(
        f"\r50/50 [==========] - 1s {random.randint(2, 9)}ms/step - loss: {loss:.4f} - accuracy: {acc:.4f}"
    )
