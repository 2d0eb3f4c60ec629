#!/usr/bin/env bash
# A guest that is killed, panics, hangs or never boots is BROKEN, and the remaining cases still run. Neither that, nor a
# second patlab, nor patlab's own death harms earlier results. faults-inside.sh has the faults of tracers and workloads.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
use_cache_with '[a-z-]+'
watch_for_leftovers

check() {
  rm -rf "$scratch/run"
  expect 1 "$patlab" check "$@" --variant induced --json --out "$scratch/run"
  nothing_is_left
}

# Two cases take a minute to begin, so that whatever is done to them is in time.
mkdir "$scratch/oracles" "$scratch/bin"
slowly() { sed '/^variant = "'"$2"'"/a set = { lead_ms = 60000 }' "oracles/$1.toml" >"$scratch/oracles/$1.toml"; }
slowly memory-leak induced
slowly tcp-retransmits induced
cp oracles/{long-sleep,oom-kill}.toml "$scratch/oracles"
qemu() { pgrep -P "$job" qemu-patlab; }
start_until booting "$patlab" check --oracles "$scratch/oracles" --variant induced --out "$scratch/run" \
  --kernel-args sysctl.vm.panic_on_oom=1

echo "a second patlab, on the same folder and then only on the same cache"
eventually qemu
printf '#!/bin/sh\necho QEMU emulator version 99.0\n' >"$scratch/bin/qemu-system-x86_64"
chmod +x "$scratch/bin/qemu-system-x86_64"
# Its QEMU boots nothing.
second() { PATH=$scratch/bin:$PATH "$patlab" run long-sleep --out "$scratch/$1" >"$scratch/second" 2>&1 || echo $?; }
[[ $(second run) == 2 ]] || die "the second patlab was not refused: $(<"$scratch/second")"
grep -q 'another patlab is writing' "$scratch/second" || die "it said: $(<"$scratch/second")"
[[ $(second other) == 1 ]] || die "the second patlab did not get as far as QEMU: $(<"$scratch/second")"

echo "QEMU killed, a panic, a case that does no harm, and patlab killed"
eventually grep -q '1/5.*long-sleep' "$log"
kill -KILL "$(qemu)"
eventually grep -q '3/5.*oom-kill' "$log"
eventually compgen -G "$scratch/run/tcp-retransmits/.patlab-*"
kill -KILL "$job"
job_ends_with 137
nothing_is_left
expect 0 cat "$scratch/run/check.json"
cases_hold 'all(.[0], .[3]; right)'
cases_hold '.[1] | .verdict == "BROKEN" and (.reason | test("died.*SIGKILL"))'
cases_hold '.[2] | .verdict == "BROKEN" and (.reason | test("died.*Kernel panic"; "m"))'
is_whole "$scratch/run" 0
is_whole "$scratch/run" 3

echo "a hang: the same panic, without the reboot"
check oom-kill --form global --kernel-args "sysctl.vm.panic_on_oom=1 panic=0"
cases_hold '.[0] | .verdict == "BROKEN" and (.reason | test("hung.*Out of memory"; "m"))'

echo "no boot: timeouts after a pass"
check branch-mispredicts oom-kill tcp-retransmits --kernel-args "rdinit=/missing rootwait root=/dev/missing" \
  --boot-deadline 2
cases_hold 'length == 4 and .[0].verdict == "PASS"'
cases_hold 'all(.[1:][]; .verdict == "BROKEN" and (.reason | test("did not start within")))'
