#!/usr/bin/env bash
# Faults of tracers, workloads and disks, caused by faulty-work under `check --here`. The full disk is a small tmpfs.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
move_into_guest "$@"
watch_for_leftovers

work=$PWD/build/lib/patlab/work
mv "$work" "$work.real"
cp ci/live/faulty-work "$work"

# oracle_with FAULT...: oom-kill's oracle, with its induced case in a cgroup once for each.
oracle_with() {
  sed '/^\[\[case/,$d' oracles/oom-kill.toml
  for fault; do
    printf '[[case]]\nvariant = "induced"\nform = "%s"\nabout = "A fault"\n' "$fault"
    printf 'set = { lead_ms = 50, duration_ms = 100, tail_ms = 50, headroom_mb = 32 }\nwitness = { oom_kills = { min = 1 } }\n'
  done
  printf '[[case]]\nvariant = "control"\nabout = "Not run"\nwitness = { oom_kills = { max = 0 } }\n'
}
mkdir "$scratch/oracles"
check=("$patlab" check --here --oracles "$scratch/oracles" --variant induced --json)
settings() { grep -r . /proc/sys/vm/oom_dump_tasks && grep ' /dev/shm ' /proc/mounts; }
found=$(settings)

echo "a skip, a crash, and the faults of a recording; at last a full disk"
sed 's/^\[needs]/&\nmodules = ["null_blk", "patlab_lock", "missing"]/' oracles/long-sleep.toml >"$scratch/oracles/long-sleep.toml"
oracle_with crash late-tracers late-workload no-room-for-tracers flood full-disk >"$scratch/oracles/oom-kill.toml"
mount -t tmpfs -o size=100M small /mnt
expect 2 "${check[@]}" --out /mnt/run
said "check.json: No space left on device"
nothing_is_left
[[ -z $(find /mnt -name '.patlab-*' -o -name '*.partial' -o -name '*full-disk*') ]] || die "half a run was left"
[[ $(settings) == "$found" ]] || die "settings were left: $(settings)"

expect 0 cat /mnt/run/check.json
cases_hold 'length == 6'
cases_hold '.[0] | .verdict == "SKIP" and .reason == "needs the kernel module missing"'
cases_hold '.[1] | .verdict == "BROKEN" and (.reason | test("workload was ended by SIGKILL"))'
cases_hold 'all(.[2], .[3]; right)'
cases_hold '.[4] | .verdict == "BROKEN" and (.reason | test("No space left|markers"))'
cases_hold '.[5] | right or (.verdict == "BROKEN" and (.reason | test("events were lost.*markers")))'
is_whole /mnt/run 2

# recording_holds CASE TEST: about the recording.json of that case, and the $truth.
recording_holds() {
  local run=/mnt/run/oom-kill/induced-$1
  jq -e --slurpfile truth "$run/truth.json" "$2" "$run/trace/recording.json" >/dev/null || die "$1: not true: $2"
}
recording_holds late-tracers '.steps_ms | .set_up + .start >= 2000'
recording_holds late-workload '.window.end_ns - .window.begin_ns >= 2e9'

echo "nothing but skips"
expect 1 "${check[@]}" long-sleep --out "$scratch/skips"
cases_hold 'map(.verdict) == ["SKIP"]'
nothing_is_left

echo "tiny buffers, which a flood of disk requests overruns"
# The guest's own patlab has the real workload.
expect 1 /usr/bin/patlab run --here io-scheduler-overhead --small-buffers --variant control --json --out "$scratch/lossy"
verdict=$(jq -r '.cases[0].verdict' "$scratch/out")
expect 0 cat "$scratch/lossy/findings.json"
holds '.lost > 0 and any(.detectors[]; .pattern == "io-scheduler-overhead" and .status == "inconclusive")'
expect 0 "$patlab" events "$scratch/lossy" --name '*itimer_state' --where interval_sec=7364980
[[ $verdict == BROKEN || $(grep -c itimer_state "$scratch/out") == 4 ]] || die "markers were lost in a $verdict"
nothing_is_left
