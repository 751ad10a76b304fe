hidden_units: 8
learning_rate: 0.05
batch_size: 16
