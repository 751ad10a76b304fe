title: A build without the GCS client cannot open gs:// paths
report: https://github.com/tensorflow/tensorflow/issues/38477
cause: >-
  The client for Google Cloud Storage is compiled in or left out when TensorFlow is built, and a
  path whose scheme has no client is refused. The report's build was compiled on Linux from source;
  `--profile source-build` shows its error on another such build, tensorflow-tflex 1.13.1rc3.
  Windows wheels had no client up to 2.2, and from 2.3 to 2.19 have one that the file operations see
  and tf.io.gfile does not.
advice: >-
  Install TensorFlow's own Linux wheel, or on Windows 2.20 or later, or copy the data to a local
  disk. If you compile it, `tf-harness check-build` on the source tree, with your flags, says what
  left the client out. That is not always `--config=nogcp`, which many releases ignore.

symptoms:
  gs-scheme:
    exception: File system scheme '?gs'? not implemented
  no-plugin:
    exception: No module named 'tensorflow_io_gcs_filesystem'
  upload-cut-short:
    exception: 'retry attempts failed.*HTTP response code 308'

cases:
  tfds-load:
    role: reproduction
    trigger: other
    summary: Call tfds.load with a data_dir in a bucket
    needs: gcs-emulator
    with: [tensorflow-datasets==2.1.0, tensorflow-metadata==0.22.0, googleapis-common-protos==1.51.0]
    expect:
      - {outcome: skip, reason: the report's tfds 2.1.0 goes with TensorFlow 2.2}
      - {since: 2.2, outcome: pass}
      - {since: 2.3, outcome: skip, reason: the report's tfds 2.1.0 goes with TensorFlow 2.2}
      - {since: 2.2, platform: windows-x86_64, outcome: fail, symptom: gs-scheme}
      - {since: 2.3, platform: windows-x86_64, outcome: skip, reason: the report's tfds 2.1.0 goes with TensorFlow 2.2}
  gfile:
    role: reproduction
    trigger: other
    summary: Check, write, read, list and remove a file in a bucket with tf.io.gfile
    needs: gcs-emulator
    expect:
      - {outcome: skip, reason: the scripts use the tf.io of 1.13 and later}
      - {since: 1.13, outcome: pass}
      - {since: 1.13, platform: windows-x86_64, outcome: fail, symptom: gs-scheme}
      - {since: 2.20, platform: windows-x86_64, outcome: pass}
      - {distribution: tensorflow-tflex, outcome: fail, symptom: gs-scheme}
  read-file:
    role: reproduction
    trigger: other
    summary: Write and read a file in a bucket with tf.io.write_file and read_file
    needs: gcs-emulator
    expect:
      - {outcome: skip, reason: the scripts use the tf.io of 1.13 and later}
      - {since: 1.13, outcome: pass}
      - {since: 1.13, platform: windows-x86_64, outcome: fail, symptom: gs-scheme}
      - {since: 2.3, platform: windows-x86_64, outcome: pass}
      - {distribution: tensorflow-tflex, outcome: fail, symptom: gs-scheme}
  scheme-registered:
    role: reproduction
    trigger: other
    summary: Ask tf.io.gfile about gs://, which needs neither a network nor an emulator
    expect:
      - {outcome: skip, reason: the scripts use the tf.io of 1.13 and later}
      - {since: 1.13, outcome: pass}
      - {since: 1.13, platform: windows-x86_64, outcome: fail, symptom: gs-scheme}
      - {since: 2.20, platform: windows-x86_64, outcome: pass}
      - {distribution: tensorflow-tflex, outcome: fail, symptom: gs-scheme}
  client-switched-off:
    role: reproduction
    trigger: other
    summary: The same with TF_USE_MODULAR_FILESYSTEM=1, which turns the built-in client off
    script: scheme_registered.py
    env: {TF_USE_MODULAR_FILESYSTEM: 1}
    expect:
      - {outcome: skip, reason: TF_USE_MODULAR_FILESYSTEM is new in 2.6}
      - {since: 2.6, outcome: fail, symptom: gs-scheme}
      - {since: 2.7, outcome: pass}
      - {since: 2.20, outcome: fail, symptom: no-plugin}
      - {platform: windows-x86_64, outcome: skip, reason: Windows builds show the symptom without it}
  client-off-in-capitals:
    role: reproduction
    trigger: other
    summary: The same with TRUE, which turns the client off and does not load the plugin in its place
    script: scheme_registered.py
    env: {TF_USE_MODULAR_FILESYSTEM: "TRUE"}
    expect:
      - {outcome: skip, reason: TF_USE_MODULAR_FILESYSTEM is new in 2.6}
      - {since: 2.6, outcome: fail, symptom: gs-scheme}
      - {platform: windows-x86_64, outcome: skip, reason: Windows builds show the symptom without it}
  build-with-client:
    role: workaround
    summary: Use a build that has the client, such as any Linux wheel
    script: gfile.py
    needs: gcs-emulator
    expect:
      - {outcome: skip, reason: the scripts use the tf.io of 1.13 and later}
      - {since: 1.13, outcome: pass}
      - {since: 1.13, platform: windows-x86_64, outcome: skip, reason: this build is not one that has the client}
      - {since: 2.20, platform: windows-x86_64, outcome: pass}
      - {distribution: tensorflow-tflex, outcome: skip, reason: this build is not one that has the client}
  local-copy:
    role: workaround
    summary: Read a local copy of the data
    expect:
      - {outcome: skip, reason: the scripts use the tf.io of 1.13 and later}
      - {since: 1.13, outcome: pass}
  every-byte:
    role: control
    summary: Upload all 256 byte values; the Windows client stops at 0x1A, as in a text file
    script: gfile.py
    args: --every-byte
    needs: gcs-emulator
    env: {GCS_RETRY_CONFIG_MAX_RETRIES: 1}
    expect:
      - {outcome: skip, reason: the scripts use the tf.io of 1.13 and later}
      - {since: 1.13, outcome: pass}
      - {since: 1.13, platform: windows-x86_64, outcome: skip, reason: this build is not one that has the client}
      - {since: 2.20, platform: windows-x86_64, outcome: fail, symptom: upload-cut-short}
      - {distribution: tensorflow-tflex, outcome: skip, reason: this build is not one that has the client}
