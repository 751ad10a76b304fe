title: Reaching the end of a dataset logs "Local rendezvous is aborting"
report: https://github.com/tensorflow/tensorflow/issues/68593
cause: >-
  An iterator signals its end with the status OUT_OF_RANGE. From 2.16 the runtime logs every status
  that ends a step, this ordinary one included. Nothing has gone wrong and no data is lost. C++
  writes the line straight to standard error, so a notebook does not show it.

symptoms:
  end-of-sequence:
    log: 'Local rendezvous is aborting with status: OUT_OF_RANGE: End of sequence'

cases:
  iterate:
    role: reproduction
    trigger: other
    summary: Loop over a dataset to its end
    expect:
      - {outcome: skip, reason: a dataset is iterable by default only from 2.0}
      - {since: 2.0, outcome: pass}
      - {since: 2.16, outcome: warn, symptom: end-of-sequence, level: warning}
      - {since: 2.17, outcome: warn, symptom: end-of-sequence, level: info}
      - {since: 2.21, outcome: pass}
  numpy-iterator:
    role: reproduction
    trigger: reported
    summary: Call list(dataset.as_numpy_iterator())
    expect:
      - {outcome: skip, reason: as_numpy_iterator is new in 2.1}
      - {since: 2.1, outcome: pass}
      - {since: 2.16, outcome: warn, symptom: end-of-sequence, level: warning}
      - {since: 2.17, outcome: warn, symptom: end-of-sequence, level: info}
      - {since: 2.21, outcome: pass}
  fit-tfrecords:
    role: reproduction
    trigger: reported
    summary: Fit on gzipped TFRecords of unknown length
    expect:
      - {outcome: skip, reason: the scripts use the tf.data and tf.keras of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.16, outcome: warn, symptom: end-of-sequence, level: warning}
      - {since: 2.17, outcome: warn, symptom: end-of-sequence, level: info}
      - {since: 2.21, outcome: pass}
  assert-cardinality:
    role: workaround
    summary: State the number of batches with assert_cardinality
    expect:
      - {outcome: skip, reason: assert_cardinality is new in 2.2}
      - {since: 2.2, outcome: pass}
  repeat-with-steps:
    role: workaround
    summary: Use repeat() and give fit steps_per_epoch
    expect:
      - {outcome: skip, reason: the scripts use the tf.data and tf.keras of 1.14 and later}
      - {since: 1.14, outcome: pass}
  known-length:
    role: control
    summary: Fit on tensor slices, whose length is known
    expect:
      - {outcome: skip, reason: the scripts use the tf.data and tf.keras of 1.14 and later}
      - {since: 1.14, outcome: pass}
