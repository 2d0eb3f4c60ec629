#!/usr/bin/env bash
# `check --here` refuses a machine without its owner's consent, and passes and cleans up on one with it.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
move_into_guest "$@"

rm /etc/patlab-disposable
expect 2 "$patlab" check --here oom-kill --out "$scratch/refused"
said /etc/patlab-disposable
[[ ! -e $scratch/refused ]] || die "a refused check left a folder"

touch /etc/patlab-disposable
expect 0 "$patlab" check --here oom-kill --form global --json --out "$scratch/run"
holds '[.cases[].verdict] == ["PASS", "PASS"] and (.machine | endswith("this machine"))'

! grep -E '^(patlab|lttng_tracer)' /proc/modules || die "modules were left loaded"
! grep -qxE 'perf|work|lttng-.*' /proc/[0-9]*/comm || die "processes were left running"
[[ -z $(find /dev/shm /sys/fs/cgroup -name '*patlab*') ]] || die "scratch folders or cgroups were left"
