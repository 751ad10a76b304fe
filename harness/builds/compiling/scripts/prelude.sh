# What both steps begin with.
set -euo pipefail
exec 2>&1
export PATH="/work/home/bin:$TOOLCHAIN/bin:$PATH"
cd /work/source
