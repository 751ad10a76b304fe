title: get_file no longer unpacks an archive beside the download
report: https://github.com/ageron/handson-ml3/issues/177
cause: >-
  Keras 3.6 began to unpack each archive into a folder of its own, and to return that folder. Code
  that looks for the files next to the archive, as many tutorials do, finds nothing there.

symptoms:
  moved:
    exception: 'AssertionError: get_file unpacked the archive somewhere else'

cases:
  look-beside:
    role: reproduction
    trigger: reported
    summary: Look for the unpacked files in the folder of the download
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.18, outcome: fail, symptom: moved}
  use-returned-folder:
    role: workaround
    summary: Look in the returned path when it is a folder, and beside it otherwise
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
