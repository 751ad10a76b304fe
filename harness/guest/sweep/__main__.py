import sys

from .workers import main

main(sys.argv[1])
