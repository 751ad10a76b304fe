"""Compile the sources into a library, and pack that as a wheel."""

import os
import platform
import subprocess
import sys
import zipfile

*sources, house = sys.argv[1:]
tag = f"py3-none-linux_{platform.machine()}"
subprocess.check_call(["g++", "-shared", "-fPIC", "-o", "library.so", *sources])
with zipfile.ZipFile(f"{house}/tensorflow_cpu-2.16.1-{tag}.whl", "w") as wheel:
    wheel.write("library.so", "tensorflow/python/_pywrap_tensorflow_internal.so")
    record = "tensorflow_cpu-2.16.1.dist-info"
    wheel.writestr(f"{record}/METADATA", "Name: tensorflow_cpu\nVersion: 2.16.1\n")
    wheel.writestr(f"{record}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
os.remove("library.so")
