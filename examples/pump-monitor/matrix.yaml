matrix:
  - tensorflow: 2.12..latest

project:
  data: data
  commands:
    train: python train.py --epochs 3
    tests: pytest
