title: A model from tensorflow.python.keras fails on DistributedDatasetInterface
report: https://github.com/tensorflow/tensorflow/issues/61215
cause: >-
  tensorflow.python.keras is a private copy of Keras that has stood still since 2.6. It still names
  a class that 2.13 moved, so its fit, evaluate and predict fail. Editors often offer this import.

symptoms:
  no-interface:
    exception: has no attribute 'DistributedDatasetInterface'

cases:
  private-import:
    role: reproduction
    trigger: reported
    summary: Predict with a model from tensorflow.python.keras
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.13, outcome: fail, symptom: no-interface}
  public-import:
    role: workaround
    summary: Take every Keras name from tf.keras
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
