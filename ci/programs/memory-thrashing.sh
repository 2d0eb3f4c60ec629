#!/bin/sh
# md5sum goes through a device of 24 MB four times, in a cgroup that holds 16.
# expect: memory-thrashing
# programs: md5sum
# modules: null_blk
[ -n "$PATLAB_DISPOSABLE" ] || exit 2
set -e
[ -d /sys/kernel/config/nullb ] || mount -t configfs none /sys/kernel/config
mkdir /sys/kernel/config/nullb/disk
for setting in size=24 irqmode=2 completion_nsec=5000000 power=1; do
  echo "${setting#*=}" >"/sys/kernel/config/nullb/disk/${setting%=*}"
done
group=/sys/fs/cgroup/small
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $group
echo 16M >$group/memory.max
exec 3</dev/disk # Its last close would empty the device's cache.
(
  echo 0 >$group/cgroup.procs
  exec md5sum /dev/disk /dev/disk /dev/disk /dev/disk
)
grep -q '^workingset_refault_file [1-9]' $group/memory.stat
