title: Attention gives other outputs at padded positions, which pooling spreads to the prediction
report: https://github.com/keras-team/keras/pull/21149
cause: >-
  Where every key is masked, as for a padded query, the softmax used to be uniform, so the position
  got the mean of the values. Keras now gives zeros there, in a layer that has dropout or returns its
  scores. A model that pools or flattens without the mask was trained on the old numbers.

symptoms:
  zeroed-row:
    exception: 'AssertionError: the pooled output is \S+ where it was'

cases:
  pooled:
    role: reproduction
    trigger: other
    summary: Average MultiHeadAttention's output over a padded sequence
    expect:
      - {outcome: skip, reason: MultiHeadAttention came in 2.4}
      - {since: 2.4, outcome: pass}
      - {since: 2.20, outcome: fail, symptom: zeroed-row}
  filled:
    role: workaround
    summary: Give each padded position the output that a uniform attention has
    expect:
      - {outcome: skip, reason: MultiHeadAttention came in 2.4}
      - {since: 2.4, outcome: pass}
