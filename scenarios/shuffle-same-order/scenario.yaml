title: A shuffled dataset comes in the same order in every epoch
report: https://github.com/tensorflow/tensorflow/issues/27680
cause: >-
  The state that reshuffle_each_iteration advances belonged to the iterator. Each Python loop makes
  a new iterator, which began again from the same seed. Nothing is printed.

symptoms:
  same-order:
    exception: 'AssertionError: the second epoch repeated the order of the first'

cases:
  loop-twice:
    role: reproduction
    trigger: reported
    summary: Loop twice over a shuffled dataset
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: fail, symptom: same-order}
      - {since: 1.15, outcome: pass}
  repeat:
    role: workaround
    summary: Call repeat after shuffle, and take all epochs from one iterator
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
