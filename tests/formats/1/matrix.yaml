format: 1
matrix:
  - tensorflow: 2.16.1
    platform: linux-x86_64
    device: [cpu, gpu]
profiles:
  every-key:
    - tensorflow: [2.10, 2.12..2.13, 2.15.0rc1, latest, nightly]
      platform: linux-aarch64
      cuda: none
      python: 3.10
      deps: 2024-01-31
      image: ubuntu:22.04
      with: [six==1.16.0]
      scenarios: [sample/raises]
      exclude: {tensorflow: 2.12}
project:
  path: scenarios/sample
  requirements: requirements.txt
  data: locks
  artifacts: out
  env: {SEED: 1}
  commands:
    make: python sample.py saves
    use: {run: [python, sample.py, loads], inputs: make, timeout: 60}
