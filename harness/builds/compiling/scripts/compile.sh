# Build the target ($1) with the flags that follow, and leave the wheel in the results.
source /work/inputs/prelude.sh
target=$1
shift
packaging=bazel-bin/tensorflow/tools/pip_package

# An earlier build under another version or name has left its wheel here.
if [[ -d $packaging/wheel_house ]]; then
    chmod -R u+w "$packaging/wheel_house"
    rm -rf "$packaging/wheel_house"
fi
bazel build --color=no --curses=no "$@" -- "$target"
if [[ $target == *:wheel ]]; then
    cp "$packaging"/wheel_house/*.whl /work/results/
else
    "$packaging/build_pip_package" /work/results
fi

bazel version | grep '^Build label' > /work/results/bazel.version || true
python --version > /work/results/python.version
"${CC:-gcc}" --version > /work/results/compiler.version
if command -v nvcc > /dev/null; then
    nvcc --version | grep release > /work/results/nvcc.version
fi
bazel shutdown
touch /work/results/compile.done
