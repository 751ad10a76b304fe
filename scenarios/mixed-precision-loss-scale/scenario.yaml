title: A mixed-precision training loop fails on get_scaled_loss
report: https://github.com/keras-team/keras/issues/19479
cause: >-
  The LossScaleOptimizer of Keras 3, which is tf.keras from 2.16, has neither get_scaled_loss nor
  get_unscaled_gradients. It has scale_loss, and unscales the gradients itself when it applies them.
advice: >-
  Remove your own unscaling, or the gradients are divided twice. Model.fit needs no change.

symptoms:
  no-method:
    exception: '''LossScaleOptimizer'' object has no attribute ''get_(scaled_loss|unscaled_gradients)'''

cases:
  get-scaled-loss:
    role: reproduction
    trigger: reported
    summary: Scale the loss and unscale the gradients in a custom step
    expect:
      - {outcome: skip, reason: mixed_precision.LossScaleOptimizer is new in 2.4}
      - {since: 2.4, outcome: pass}
      - {since: 2.16, outcome: fail, symptom: no-method}
  scale-loss:
    role: workaround
    summary: Call scale_loss, and give apply_gradients the scaled gradients
    expect:
      - {outcome: skip, reason: scale_loss is new in Keras 3}
      - {since: 2.16, outcome: pass}
