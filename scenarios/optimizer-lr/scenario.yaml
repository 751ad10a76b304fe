title: An optimizer ignores or refuses the argument lr
report: https://github.com/tensorflow/tensorflow/issues/58831
cause: >-
  lr was an old name for learning_rate. The optimizers that became the default in 2.11 accept it,
  warn, and train at the default rate instead. Keras 3 refuses it.

symptoms:
  rate-ignored:
    exception: 'AssertionError: lr=\S+ left the rate at'
  lr-deprecated:
    log: '`lr` is deprecated(,| in Keras optimizer,) please use `learning_rate`'
  lr-refused:
    exception: 'Argument\(s\) not recognized: \{''lr'':'

cases:
  rate-in-use:
    role: reproduction
    trigger: reported
    summary: Pass lr, and read back the rate
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.11, outcome: fail, symptom: rate-ignored}
      - {since: 2.16, outcome: fail, symptom: lr-refused}
  unchecked:
    role: reproduction
    trigger: reported
    summary: Pass lr and go on, as a training script does
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.11, outcome: warn, symptom: lr-deprecated, level: warning}
      - {since: 2.16, outcome: fail, symptom: lr-refused}
  learning-rate:
    role: workaround
    summary: Write learning_rate instead of lr
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
