import random

for episode in range(15):
    steps = 1
    while random.random() < 0.9:
        steps += 1
    print(f"Episode {episode}\tReward: {float(steps)}\tepsilon: {0.95**episode:.3f}")
    if steps > 25:
        print("Solved at episode", episode)
        break
