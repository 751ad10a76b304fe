# Run one step of a build in its container: `build.sh configure` or `build.sh compile TARGET FLAGS`.
set -euo pipefail
exec 2>&1
# The file STEP.done tells success. An exit code would only be reported as the container's trouble.
trap 'exit 0' EXIT
# The toolchain comes last, or the protoc that Bazel depends on would hide the image's.
export PATH="/work/home/bin:${PYTHON_BIN_PATH%/*}:$PATH:$TOOLCHAIN/bin"
cd /work/source

# Copy the tree, which stays untouched, and answer its `configure` from the variables.
configure() {
    # Times are kept, so that Bazel sees as changed only what has changed.
    rsync --recursive --links --perms --times --delete --exclude='/bazel-*' /tree/ ./

    # conda-forge's `bazel` is a wrapper that splits arguments and writes beside itself.
    mkdir -p /work/home/bin
    for bazel in /own/bazel "$TOOLCHAIN/bin/bazel-real" "$TOOLCHAIN/bin/bazel"; do
        if [[ -x $bazel ]]; then
            ln -sf "$bazel" /work/home/bin/bazel
            break
        fi
    done
    echo "startup --output_user_root=/work/bazel" > /work/home/.bazelrc

    if [[ -f configure.py ]]; then
        # Each question that no variable answers takes its default.
        USE_DEFAULT_PYTHON_LIB_PATH=1 python configure.py < <(yes "")
    elif [[ -x configure ]]; then
        USE_DEFAULT_PYTHON_LIB_PATH=1 ./configure < <(yes "")
    fi
    echo  # Its last question has left the line open.
}

# Build the target ($1) with the flags that follow, and leave the wheel in the results.
compile() {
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
}

"$@"
touch "/work/results/$1.done"
