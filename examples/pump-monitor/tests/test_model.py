import numpy as np
from pumps import model, readings


def test_batches():
    features, labels = next(iter(readings.batches(16)))
    assert (features.shape, labels.shape) == ((16, 4), (16, 1))


def test_learns():
    network = model.build()
    losses = network.fit(readings.batches(16), epochs=3, verbose=0).history["loss"]
    assert losses[-1] < losses[0]


def test_widths():
    assert model.layer_widths(model.build()) == [8, 1]


def test_weights(tmp_path):
    first, second = model.build(), model.build()
    first.fit(readings.batches(16), verbose=0)
    second.load_weights(model.save_weights(first, tmp_path))
    np.testing.assert_array_equal(first.get_weights()[0], second.get_weights()[0])


def test_released():
    features, labels = readings.load()
    predicted = model.released().predict(features, verbose=0) > 0.5
    assert np.mean(predicted == labels) > 0.8


def test_logging(tmp_path):
    model.log_loss(tmp_path, 0.5, step=1)
    assert list(tmp_path.glob("events.*"))
