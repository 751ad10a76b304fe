import datetime
import random
import sys
import threading

stamp = datetime.datetime.now()
print(
    f"{stamp:%Y-%m-%d %H:%M:%S.%f}: I tensorflow/core/platform/profile_utils/cpu_utils.cc:94] CPU Frequency: {random.randint(19, 36)}00000000 Hz",
    file=sys.stderr,
)
print(
    f"I{stamp:%m%d %H:%M:%S.%f} {threading.get_ident()} train.py:31] global_step/sec: {random.uniform(50, 90):.3f}",
    file=sys.stderr,
)
print(f"INFO:tensorflow:loss = 0.6931, step = 100 ({random.random():.3f} sec)", file=sys.stderr)
print("tf.Tensor([0.25 0.75], shape=(2,), dtype=float32)")
