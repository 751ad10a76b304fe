import random

best, waited, epoch = float("inf"), 0, 0
while waited < 2:
    epoch += 1
    loss = 1 / epoch + random.uniform(0, 0.15)
    print(f"epoch {epoch} val_loss {loss:.4f}")
    if loss < best:
        print(f"  improved from {best:.4f}, saving")
        best, waited = loss, 0
    else:
        waited += 1
print("stopped after", epoch, "epochs")
