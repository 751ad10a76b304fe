title: An LSTM or GRU gives other outputs from the weights that TensorFlow 1 trained
report: https://github.com/tensorflow/tensorflow/issues/47495
cause: >-
  The default recurrent_activation is hard_sigmoid in TensorFlow 1, and sigmoid in TensorFlow 2. A
  model that is rebuilt from its code takes the new default, and load_weights cannot tell.

symptoms:
  other-gate:
    exception: 'AssertionError: the LSTM gives \S+ where it gave'

cases:
  default:
    role: reproduction
    trigger: reported
    summary: Run an LSTM with known weights and the default activations
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.0, outcome: fail, symptom: other-gate}
  old-gate:
    role: workaround
    summary: Pass the old hard_sigmoid as recurrent_activation, as a function and not by name
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
