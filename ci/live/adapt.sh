#!/usr/bin/env bash
# `adapt run --vm` learns, then captures a slow call into a driver under a plan of blame's. Its replay decides alike.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
# shellcheck source=ci/adapt-service
source ci/adapt-service

# The short step between snapshots makes sure that the calls are timed, and so get probes. Most of them are made
# equally often, so their ranks are chance, and all are kept.
echo '{"format": 1, "waits": ["syscall"], "syscalls": ["ppoll"], "functions": []}' >"$scratch/plan"
expect 0 "$patlab" adapt run --vm --memory 768 --module patlab_screen --learn 1.4 --period-ms 50 --snapshot-ms 0.5 \
  --at-least 100 --plan "$scratch/plan" --min-change 2 --json --out "$scratch/run" \
  -- bash -c "$(service induced driver 1 factor=10 lead_ms=1500 duration_ms=2000 tail_ms=800)"
holds 'any(.switches[]; .kind == "driver" and .off_ns != null)'
driver='(.captures | max_by(.end_ns - .begin_ns))'
holds "$driver | any(.enabled[]; test(\"^probe (submit|flip)_store$\"))"
holds "$driver | any(.blame.likes[]; .name == \"ppoll\")"
capture=$scratch/run/$(jq -r "$driver | .capture" "$scratch/out")
decided=$(jq .switches "$scratch/out")

expect 0 "$patlab" adapt replay "$scratch/run" --json
holds ".switches == $decided"
expect 0 "$patlab" stats "$capture/during" --json
holds '.by_name | .syscall_entry_write > 0 and .probe_submit_store_exit + .probe_flip_store_exit > 0'
expect 0 "$patlab" stats "$capture/before" --json
holds '.by_name | keys == ["sched_switch", "sched_wakeup", "sched_waking"]'
