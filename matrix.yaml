# What `nox -s matrix` runs. Each entry is the product of its lists; see docs/matrix.md.
# After a change here, run `tf-harness lock`.
matrix:
  - tensorflow: [1.15.0, 2.1.0, 2.2.0, 2.15.1, 2.16.1, 2.22.0]

profiles:
  # The first release of each minor. 2.16.0 was never published, and 2.15.0 cannot be installed
  # with its CUDA libraries.
  all-releases:
    - tensorflow: [
        1.14.0, 1.15.0, 2.0.0, 2.1.0, 2.2.0, 2.3.0, 2.4.0, 2.5.0, 2.6.0, 2.7.0, 2.8.0, 2.9.0,
        2.10.0, 2.11.0, 2.12.0, 2.13.0, 2.14.0, 2.15.1, 2.16.1, 2.17.0, 2.18.0, 2.19.0, 2.20.0,
        2.21.0, 2.22.0,
      ]
  latest:
    - tensorflow: latest
  nightly:
    - tensorflow: nightly
