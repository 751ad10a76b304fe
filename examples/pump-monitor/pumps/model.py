"""Build, store and inspect the model."""

from pathlib import Path

import numpy as np
import tensorflow as tf
import yaml

ROOT = Path(__file__).parent.parent
SETTINGS = yaml.safe_load((ROOT / "settings.yaml").read_text())


def build():
    sensors = tf.keras.Input((4,))
    hidden = tf.keras.layers.Dense(SETTINGS["hidden_units"], activation="relu")(sensors)
    model = tf.keras.Model(sensors, tf.keras.layers.Dense(1, activation="sigmoid")(hidden))
    # NumPy's stream is the same in every release, so the metrics can be compared.
    random = np.random.RandomState(0)
    model.set_weights([random.normal(0, 0.5, each.shape) for each in model.get_weights()])
    model.compile(tf.keras.optimizers.SGD(SETTINGS["learning_rate"]), "binary_crossentropy")
    return model


def released():
    """The model that is in production, as TensorFlow 2.12 saved it."""
    return tf.keras.models.load_model(str(ROOT / "models" / "released"), compile=False)


def save_weights(model, folder):
    path = str(Path(folder) / "weights.ckpt")
    model.save_weights(path)
    return path


def layer_widths(model):
    return [layer.output_shape[-1] for layer in model.layers[1:]]


def log_loss(folder, loss, step):
    with tf.summary.create_file_writer(str(folder)).as_default():
        tf.summary.scalar("loss", loss, step=step)
