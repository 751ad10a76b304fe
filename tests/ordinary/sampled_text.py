import random

words = ["the", "king", "of", "3", "ships", "and", "12", "men", "sailed", "north"]
for temperature in (0.5, 1.0):
    print("temperature:", temperature)
    print(" ".join(random.choice(words) for _ in range(25)))
