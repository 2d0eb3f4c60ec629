#!/usr/bin/env bash
# However patlab ends, no QEMU stays behind, and a set-up goes on where it was, or mends a damaged cache.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"

watch_for_leftovers

interrupt() {
  kill "-$1" "$job"
  job_ends_with "$2"
  nothing_is_left
}

echo "Ctrl-C in a check"
start_until booting "$patlab" check tcp-retransmits --out "$scratch/run"
eventually pgrep -P "$job" qemu-patlab
interrupt INT 130

echo "Ctrl-C in the set-up"
# A cache that got as far as the downloads and the slow build.
use_cache_with 'packages|qemu|kernel|lttng-sources|lttng-modules|kmod'
# This unpacks for as long as it takes the signal to come.
install -D <(printf '#!/bin/sh\nexec sleep 600\n') "$scratch/bin/dpkg-deb"
start_until "unpacking the guest's system" env PATH="$scratch/bin:$PATH" "$patlab" shell -- true
interrupt INT 130

echo "resumed, and then killed"
start_until "resumed" "$patlab" shell -- sh -c 'echo resumed >&2; sleep 600'
said "unpacking the guest's system"
! grep -E 'downloading|fetching|building' "$log" || die "finished steps were done again"
interrupt KILL 137

echo "warm"
expect 7 "$patlab" shell -- sh -c 'exit 7'
[[ $(cat "$log") == "patlab: booting the guest" ]] || die "a warm start did more than boot"

echo "a damaged cache, in which the modules have to be built despite the space in its name"
rm -f "$PATLAB_CACHE"/kmod-*/patlab_lock.ko
# Made above, and so no link into the shared cache.
truncate --size 1000 "$PATLAB_CACHE"/initramfs-*/initramfs
expect 0 "$patlab" shell --module patlab_lock -- true
said "is damaged (patlab_lock.ko is missing)"
said "is damaged (initramfs has 1000 bytes"
! grep -E "downloading|fetching|unpacking|guest's disk" "$log" || die "sound steps were done again"
nothing_is_left
