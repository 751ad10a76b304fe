title: Conv3DTranspose starts to apply a dilation_rate that it used to ignore
report: https://github.com/tensorflow/tensorflow/issues/29841
cause: >-
  In Keras 2, Conv3DTranspose takes dilation_rate and does not use it, so its weights were trained
  with no dilation. Keras 3 uses it. With padding="same" the shapes stay as they were, and only the
  numbers change.

symptoms:
  now-dilated:
    exception: 'AssertionError: the voxel reaches \S+ places where it reached'

cases:
  dilated:
    role: reproduction
    trigger: other
    summary: Spread one voxel with a kernel of ones and dilation_rate=2
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.16, outcome: fail, symptom: now-dilated}
  undilated:
    role: workaround
    summary: Take dilation_rate out of the layer, which is how it was trained
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
