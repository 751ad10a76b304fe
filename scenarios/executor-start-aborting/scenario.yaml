title: Iterating a dataset logs "Executor start aborting" and asks for a placeholder
report: https://github.com/tensorflow/tensorflow/issues/60228
cause: >-
  While it optimises a dataset's graph, TensorFlow tries to evaluate parts whose inputs are not
  there yet, and carries on when that fails. 2.12 logs each such attempt. No placeholder of yours
  is missing, and the data is right.

symptoms:
  start-aborting:
    log: Executor start aborting.{0,200}You must feed a value for placeholder

cases:
  iterate:
    role: reproduction
    trigger: reported
    summary: Take an element from tensor slices
    expect:
      - {outcome: skip, reason: the script uses the API of 1.14 and later}
      - {since: 1.14, outcome: pass}
      - {since: 2.12, outcome: warn, symptom: start-aborting, level: info}
      - {since: 2.13, outcome: pass}
  hide-info-lines:
    role: workaround
    summary: Set TF_CPP_MIN_LOG_LEVEL=1, which hides every info line
    script: iterate.py
    env: {TF_CPP_MIN_LOG_LEVEL: 1}
    expect:
      - {outcome: skip, reason: only 2.12 has the line to hide}
      - {since: 2.12, outcome: pass}
      - {since: 2.13, outcome: skip, reason: only 2.12 has the line to hide}
