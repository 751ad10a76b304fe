title: Distributing an in-memory dataset logs a long warning about sharding
report: https://github.com/tensorflow/tensorflow/issues/45157
cause: >-
  A distribution strategy first tries to split a dataset between workers by file. A dataset made
  from memory has no files, so it is split by element instead, and the fallback is logged together
  with a dump of the dataset. On one machine there is nothing to split, and the results are right.

symptoms:
  auto-shard:
    log: AUTO sharding policy will apply DATA sharding|In AUTO-mode, and switching to DATA-based sharding

cases:
  default-policy:
    role: reproduction
    trigger: reported
    summary: Distribute tensor slices with MirroredStrategy
    expect:
      - {outcome: skip, reason: the script iterates as in 2.0 and later}
      - {since: 2.0, outcome: pass}
      - {since: 2.4, outcome: warn, symptom: auto-shard, level: warning}
      - {since: 2.14, outcome: pass}
  data-policy:
    role: workaround
    summary: Set the dataset's auto_shard_policy option to DATA
    expect:
      - {outcome: skip, reason: AutoShardPolicy is new in 2.1}
      - {since: 2.1, outcome: pass}
