"""Turn the names that messages and people give to modules into the paths of the index."""

import re

ROOTS = ("tensorflow", "keras", "tf_keras")
OFFERED_AS = {"Functional": "Model", "TensorFlowTrainer": "Model", "Trainer": "Model"}
"""Classes that messages name, and the public one through which people know each."""

# A generated module calls itself by the place of its file, and not by the path that reaches it.
_GENERATED = (
    (r"^tensorflow_core\b", "tensorflow"),
    (r"^tf\b", "tensorflow"),
    (r"^tensorflow\._api\.v[12]\b", "tensorflow"),
    (r"^(tensorflow\.python\.)?keras\.api\._v2\.keras\b", "tensorflow.keras"),
    (r"^tensorflow\.python\.keras\.api\._v1\.keras\b", "tensorflow.compat.v1.keras"),
    (r"^(tf_)?keras\.api\._v1\.keras\b", "tensorflow.compat.v1.keras"),
    (r"^tf_keras\.api\._v2\.keras\b", "tf_keras"),
    (r"^keras\.(api\.)?_tf_keras\.keras\b", "tensorflow.keras"),
    (r"^keras\.api(?=\.[a-z])", "keras"),
    (r"^tensorflow_estimator\.python\.estimator\.api\._v2\.estimator\b", "tensorflow.estimator"),
    (
        r"^tensorflow_estimator\.python\.estimator\.api\._v1\.estimator\b",
        "tensorflow.compat.v1.estimator",
    ),
    (r"^tensorboard\.summary\._tf\.summary\b", "tensorflow.summary"),
)


def path_of(name: str) -> str | None:
    """None for what is no part of TensorFlow or Keras."""
    for generated, public in _GENERATED:
        name = re.sub(generated, public, name)
    return name if name.partition(".")[0] in ROOTS else None


def shown(path: str) -> str:
    """As people write it. What is private is always imported by its full name."""
    path = path.removeprefix("classes.")
    is_private = re.match(r"tensorflow\.(python|core|examples|tools|models)\b", path)
    return path if is_private else re.sub(r"^tensorflow\.", "tf.", path)
