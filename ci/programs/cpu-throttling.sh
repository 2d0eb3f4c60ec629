#!/bin/sh
# Two workers of stress-ng compute in a cgroup that may use half a CPU.
# expect: cpu-throttling
# programs: stress-ng
[ -n "$PATLAB_DISPOSABLE" ] || exit 2
set -e
group=/sys/fs/cgroup/small
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir $group
echo 50000 100000 >$group/cpu.max
(
  echo 0 >$group/cgroup.procs
  exec stress-ng --cpu 2 --cpu-method loop --timeout 2 --quiet
)
grep -q '^nr_throttled [1-9]' $group/cpu.stat
