import os
import platform
import sys

print("cwd:", os.getcwd())
print("Running as process", os.getpid(), "with parent", os.getppid())
print("Python", sys.version)
print("executable", sys.executable, "on", platform.platform())
print("answer =", 6 * 7)
