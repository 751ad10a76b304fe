title: Saving weights fails unless the file's name ends in .weights.h5
report: https://github.com/tensorflow/tensorflow/issues/75196
cause: >-
  Keras 2 chose between a TensorFlow checkpoint and HDF5 by the name that it was given. Keras 3,
  which is tf.keras from 2.16, has one format for weights and insists on its suffix.

symptoms:
  wrong-suffix:
    exception: (filename|filepath provided) must end in `\.weights\.h5`

cases:
  checkpoint-name:
    role: reproduction
    trigger: reported
    summary: Give ModelCheckpoint a .ckpt path with save_weights_only
    script: save.py
    args: best.ckpt
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.16, outcome: fail, symptom: wrong-suffix}
  weights-name:
    role: workaround
    summary: End the name in .weights.h5
    script: save.py
    args: best.weights.h5
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
