title: tf.image.resize gives other pixels than those that a model of TensorFlow 1 was trained on
report: https://github.com/tensorflow/tensorflow/issues/6720
cause: >-
  TensorFlow 1 samples from the corner of each pixel, which shifts the image. TensorFlow 2 samples
  from its centre. The same preprocessing line therefore feeds old weights other images.

symptoms:
  other-pixels:
    exception: 'AssertionError: the row is resized to .* where it was'

cases:
  by-name:
    role: reproduction
    trigger: other
    summary: Halve a row of four pixels with tf.image.resize
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.0, outcome: fail, symptom: other-pixels}
  old-resize:
    role: workaround
    summary: Call tf.compat.v1.image.resize for a model that was trained with it
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
