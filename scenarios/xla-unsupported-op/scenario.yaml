title: jit_compile fails on an operation that XLA has no kernel for
report: https://github.com/tensorflow/tensorflow/issues/108660
cause: >-
  With jit_compile=True the whole function must compile, and XLA implements only some of
  TensorFlow's operations. Bicubic resizing is one that it lacks. The message names the operation.

symptoms:
  unsupported-op:
    exception: Detected unsupported operations when trying to compile graph|No registered '\w+' OpKernel for '?XLA_[CG]PU_JIT

cases:
  compile-all:
    role: reproduction
    trigger: reported
    summary: Resize with the bicubic method inside a compiled function
    expect:
      - {outcome: skip, reason: jit_compile is new in 2.5}
      - {since: 2.5, outcome: fail, symptom: unsupported-op}
  compile-the-rest:
    role: workaround
    summary: Keep that operation outside the compiled function
    expect:
      - {outcome: skip, reason: jit_compile is new in 2.5}
      - {since: 2.5, outcome: pass}
