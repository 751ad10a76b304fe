# What both steps begin with.
set -euo pipefail
exec 2>&1
export PATH="/work/home/bin:${PYTHON_BIN_PATH%/*}:$TOOLCHAIN/bin:$PATH"
cd /work/source
