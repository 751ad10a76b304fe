title: tf.summary.scalar fails because TensorBoard is no longer installed with TensorFlow
report: https://github.com/stared/livelossplot/pull/152
cause: >-
  tf.summary.scalar, image, histogram and text are implemented in the tensorboard package. From 2.21
  TensorFlow does not depend on that package, so a plain install has the names and not the code.

symptoms:
  no-tensorboard:
    exception: 'TBNotInstalledError: '

cases:
  scalar:
    role: reproduction
    trigger: reported
    summary: Log a number with tf.summary.scalar
    expect:
      - {outcome: skip, reason: this tf.summary is new in 2.0}
      - {since: 2.0, outcome: pass}
      - {since: 2.21, outcome: fail, symptom: no-tensorboard}
  install-tensorboard:
    role: workaround
    summary: Install tensorboard yourself
    script: scalar.py
    with: tensorboard==2.20.0
    expect:
      - {outcome: skip, reason: up to 2.20 TensorFlow installs its own tensorboard}
      - {since: 2.21, outcome: pass}
