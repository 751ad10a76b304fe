title: On a GPU, a recurrent layer fails on a sequence that is all padding
report: https://github.com/tensorflow/tensorflow/issues/43103
cause: >-
  On a GPU, LSTM and GRU hand a right-padded batch to cuDNN, which refuses a sequence of length
  zero. The CPU's code accepts it. From 2.4 Keras looks for such a sequence and avoids cuDNN.

symptoms:
  bad-param:
    exception: CUDNN_STATUS_BAD_PARAM\s.{0,200}cudnnSetRNNDataDescriptor

cases:
  empty-sequence:
    role: reproduction
    trigger: reported
    summary: Give an LSTM a mask with a row that is all False
    expect:
      - {outcome: skip, reason: LSTM chooses cuDNN by itself only from 2.0}
      - {since: 2.0, outcome: pass}
      - {since: 2.0, device: gpu, outcome: fail, symptom: bad-param, unverified: true}
      - {since: 2.4, device: gpu, outcome: pass, unverified: true}
  generic-kernel:
    role: workaround
    summary: Use RNN(LSTMCell(...)), which never goes to cuDNN
    expect:
      - {outcome: skip, reason: LSTM chooses cuDNN by itself only from 2.0}
      - {since: 2.0, outcome: pass}
      - {since: 2.0, device: gpu, outcome: pass, unverified: true}
