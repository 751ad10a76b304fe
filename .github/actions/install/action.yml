name: Install tf-harness
description: From the checkout.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
    - run: python -m pip install .
      shell: bash
