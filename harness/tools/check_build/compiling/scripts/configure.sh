# Copy the tree, which stays untouched, and answer its `configure` from the variables.
source /work/inputs/prelude.sh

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
touch /work/results/configure.done
