title: hard_sigmoid gives other numbers, so a model that was trained with it is silently worse
report: https://github.com/tensorflow/tensorflow/issues/65381
cause: >-
  Keras 2 defines hard_sigmoid as 0.2 x + 0.5, clipped to between 0 and 1. Keras 3 uses x / 6 + 0.5.
  It is the gate of every ConvLSTM of Keras 2, and of every LSTM and GRU of TensorFlow 1, and their
  weights load all the same.

symptoms:
  other-slope:
    exception: 'AssertionError: the gate gives \S+ where the weights were trained for'

cases:
  by-name:
    role: reproduction
    trigger: reported
    summary: Give a layer with known weights the activation "hard_sigmoid"
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.16, outcome: fail, symptom: other-slope}
  own-function:
    role: workaround
    summary: Pass the old formula as the activation
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
