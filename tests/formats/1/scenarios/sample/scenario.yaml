format: 1
title: Every key of a scenario
report: https://example.org/report
cause: It is a sample.
advice: Keep it.
symptoms:
  raised: {exception: the symptom}
  printed: {log: a caution}
  aborted: {signal: SIGABRT}
  left: {exit: 3, log: leaving}
  hung: {timeout: true}
cases:
  raises:
    role: reproduction
    trigger: reported
    summary: Raise
    script: sample.py
    args: raises
    expect:
      - {outcome: skip, reason: too old}
      - {since: 2.10, outcome: fail, symptom: raised}
      - {since: 2.10, platform: windows-x86_64, outcome: pass, unverified: true}
      - {since: 2.10, emulation: wine, outcome: fail, symptom: hung}
      - {since: 2.10, device: gpu, outcome: fail, symptom: left}
  warns:
    role: reproduction
    trigger: other
    summary: Warn
    script: sample.py
    args: [warns]
    env: {NAME: value}
    timeout: 30
    expect: {outcome: warn, symptom: printed, level: warning}
  aborts:
    role: workaround
    summary: Surprise
    script: sample.py
    args: aborts
    expect: {outcome: pass}
  saves:
    role: control
    summary: Save
    script: sample.py
    args: saves
    fresh: true
    expect: {outcome: pass}
  loads:
    role: control
    summary: Load
    script: sample.py
    args: loads
    inputs: saves
    expect: {saved_since: 2.16, outcome: pass}
  needs:
    role: control
    summary: Ask for services and a package
    script: sample.py
    needs: [gcs-emulator, tpu-worker]
    with: six==1.15.0
    expect: {outcome: skip, reason: only declared}
