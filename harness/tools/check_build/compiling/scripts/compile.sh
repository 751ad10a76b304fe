# Build the target ($1) with the flags that follow, and leave the wheel in the results.
source /work/inputs/prelude.sh
target=$1
shift
packaging=bazel-bin/tensorflow/tools/pip_package

bazel version | sed -n 's/^Build label: //p' > /work/results/bazel.version
# The programs that conda-forge's Bazel has just unpacked look for its libraries where it was built,
# and those of an earlier build in that build's toolchain.
# Their times are kept, because Bazel takes a changed one for damage.
for program in /work/bazel/install/*/{process-wrapper,linux-sandbox,build-runfiles}; do
    [[ -f $program ]] || continue
    sought=$(patchelf --print-rpath "$program") || continue
    if [[ $sought != "$TOOLCHAIN/lib" && $sought =~ placehold|/builds/toolchains/ ]]; then
        patchelf --force-rpath --set-rpath "$TOOLCHAIN/lib" --output "$program.new" "$program"
        chmod +x "$program.new"
        touch --reference="$program" "$program.new"
        mv --force "$program.new" "$program"
    fi
done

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

python --version > /work/results/python.version
"${CC:-gcc}" --version > /work/results/compiler.version
if command -v nvcc > /dev/null; then
    nvcc --version | grep release > /work/results/nvcc.version
fi
bazel shutdown
touch /work/results/compile.done
