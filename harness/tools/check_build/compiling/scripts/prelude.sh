# What both steps begin with.
set -euo pipefail
exec 2>&1
# The toolchain comes last, or the protoc that Bazel depends on would hide the image's.
export PATH="/work/home/bin:${PYTHON_BIN_PATH%/*}:$PATH:$TOOLCHAIN/bin"
cd /work/source
