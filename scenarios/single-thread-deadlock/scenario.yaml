title: A generator that calls a tf.function hangs when there is one inter-op thread
report: https://github.com/tensorflow/tensorflow/issues/48418
cause: >-
  The dataset runs the generator on the only inter-op thread. The function that the generator calls
  is queued for that same thread, so each waits for the other. Nothing is printed.

symptoms:
  hang:
    timeout: true

cases:
  one-thread:
    role: reproduction
    trigger: reported
    summary: Iterate from_generator with one inter-op thread
    script: iterate.py
    args: 1
    timeout: 10
    expect:
      - {outcome: skip, reason: the script traces as in 2.0 and later}
      - {since: 2.0, outcome: fail, symptom: hang}
      - {since: 2.6, outcome: pass}
  two-threads:
    role: workaround
    summary: Allow at least two inter-op threads
    script: iterate.py
    args: 2
    timeout: 30
    expect:
      - {outcome: skip, reason: the script traces as in 2.0 and later}
      - {since: 2.0, outcome: pass}
