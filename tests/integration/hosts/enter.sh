#!/bin/sh
# enter.sh SYSTEM STATE [FOLDER ...]
# The first process of a made-up machine, in new namespaces. SYSTEM becomes its root, and what it
# writes goes to STATE. It sees each FOLDER under the same name, and no other file of ours.
set -eu
system=$1 state=$2 root=$2/root
shift 2

mkdir "$root" "$state/changes" "$state/work" "$state/disk"
mount -t overlay -o "lowerdir=$system,upperdir=$state/changes,workdir=$state/work" overlay "$root"
mkdir -p "$root/proc" "$root/sys" "$root/dev" "$root/run" "$root/disk" "$root/old"
mount -t proc proc "$root/proc"
mount --rbind /sys "$root/sys"
mount --rbind /dev "$root/dev"
mount -t tmpfs none "$root/dev/shm"
mount -t tmpfs none "$root/run"
mount --bind "$state/disk" "$root/disk"
for folder; do
    mkdir -p "$root$folder"
    mount --bind "$folder" "$root$folder"
done
echo 'root:x:0:0::/root:/bin/sh' > "$root/etc/passwd"
echo 'root:x:0:' > "$root/etc/group"
echo '127.0.0.1 localhost' > "$root/etc/hosts"
: > "$root/etc/resolv.conf"

cd "$root"
pivot_root . old
hash -r
umount --lazy /old
mount --make-rshared /
ip link set lo up

echo ready
cat  # When the test closes our input, or dies, every process of the machine ends with this one.
