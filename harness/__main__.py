"""`python -m harness` is `tf-harness`."""

from harness.cli.main import main

main()
