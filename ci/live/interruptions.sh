#!/usr/bin/env bash
# However patlab ends, no QEMU stays behind, and a set-up goes on where it was.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"

gone() { [[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"; }

# Sends a signal to $job once its QEMU runs.
interrupt_guest() {
  eventually pgrep -P "$job" qemu-patlab
  local qemu
  qemu=$(pgrep -P "$job" qemu-patlab)
  kill "-$1" "$job"
  job_ends_with "$2"
  eventually gone "$qemu"
}

echo "Ctrl-C in a check"
start_until booting "$patlab" check tcp-retransmits --out "$scratch/run"
interrupt_guest INT 130
[[ ! -e $scratch/run || -z $(find "$scratch/run" -name '.patlab-*') ]] || die "scratch folders were left"

echo "Ctrl-C in the set-up"
# A cache that got as far as the downloads and the slow build.
use_cache_with 'packages|qemu|kernel|lttng-sources|lttng-modules|kmod'
start_until "unpacking the guest's system" "$patlab" shell -- true
kill -INT "$job"
job_ends_with 130

echo "resumed, and then killed"
start_until "resumed" "$patlab" shell -- sh -c 'echo resumed >&2; sleep 600'
said "unpacking the guest's system"
! grep -E 'downloading|fetching|building' "$log" || die "finished steps were done again"
interrupt_guest KILL 137

echo "warm"
expect 7 "$patlab" shell -- sh -c 'exit 7'
[[ $(cat "$log") == "patlab: booting the guest" ]] || die "a warm start did more than boot"
[[ -z $(ls -A "$PATLAB_CACHE/workspaces") ]] || die "the killed run's files were not removed"
