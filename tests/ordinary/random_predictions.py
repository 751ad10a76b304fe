import numpy as np

scores = np.random.rand(2000, 10).astype("float32")
np.save("scores.npy", scores)
np.savetxt("labels.csv", scores.argmax(1), fmt="%d")
print(scores.shape, scores.argmax(1)[:20])
