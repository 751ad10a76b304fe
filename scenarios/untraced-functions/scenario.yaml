title: Exporting a SavedModel warns "Found untraced functions"
report: https://github.com/tensorflow/tensorflow/issues/47554
cause: >-
  Keras wraps every inner layer in functions for export, and some of them, such as those of a
  recurrent layer's cell, are never called. The exporter lists those. The model itself is saved
  whole and gives the same results when loaded.

symptoms:
  untraced:
    log: Found untraced functions such as

cases:
  export:
    role: reproduction
    trigger: reported
    summary: Export a model with a recurrent layer as a SavedModel
    expect:
      - {outcome: skip, reason: the script exports as in 2.0 and later}
      - {since: 2.0, outcome: pass}
      - {since: 2.4, outcome: warn, symptom: untraced, level: warning}
      - {since: 2.13, outcome: pass}
  save-h5:
    role: workaround
    summary: Save to an HDF5 file, which traces nothing
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
