# Start the probe ($1) under the guest's entry (the other arguments), in the image's own Python.
probe=$1
shift
for name in python3 python; do
    if python=$(command -v "$name"); then
        exec "$python" "$@" -- "$python" "$probe"
    fi
done
echo "there is no python3 or python on its PATH" >&2
