title: A zip archive written through GFile is damaged
report: https://github.com/tensorflow/tensorflow/issues/32975
cause: >-
  zipfile goes back to complete each header after it has written the data. A GFile says that it can
  seek, but its writes only ever append, so the headers land in the wrong place. Nothing fails
  until the archive is read. numpy.savez writes a zip archive too.

symptoms:
  damaged:
    exception: 'AssertionError: the archive that GFile wrote cannot be read back'

cases:
  write-directly:
    role: reproduction
    trigger: reported
    summary: Give zipfile a GFile to write to
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: fail, symptom: damaged}
  write-from-memory:
    role: workaround
    summary: Build the archive in io.BytesIO, and write its bytes to the GFile
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
