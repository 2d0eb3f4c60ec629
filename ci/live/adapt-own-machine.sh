#!/usr/bin/env bash
# `adapt run --pid` on the guest as the user's machine: Ctrl-C amid a capture keeps it, and leaves the tracers as found.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
move_into_guest "$@" --file ci/adapt-service --module patlab_screen
# shellcheck source=ci/adapt-service
source ci/adapt-service

lttng-sessiond --daemonize
lttng create mine --no-output >/dev/null
tracers() { lttng list && cat /sys/kernel/tracing/uprobe_events && { grep -cx perf /proc/[0-9]*/comm | grep :1 || true; }; }
found=$(tracers)
expect 0 "$patlab" adapt learn --period-ms 50 --snapshot-ms 0.5 --profile "$scratch/profile" \
  -- bash -c "$(service control function 1 total_ms=1000)"

# The service has its threads and mappings, and waits for the word.
mkfifo "$scratch/orders"
/usr/lib/patlab/work <"$scratch/orders" >"$scratch/service" &
server=$!
exec 3>"$scratch/orders"
service_job induced function 1 factor=10 lead_ms=100 duration_ms=600000 >&3
eventually grep -q ready "$scratch/service"
start_until "Ctrl-C stops" "$patlab" adapt run --pid $server --profile "$scratch/profile" --min-change 2 \
  --stale-after 100000 --json --out "$scratch/run"
echo go >&3
# The capture's session is the newest. Its name ends in the uptime, which gains a digit at 10 s.
newest() { lttng list | grep -o 'patlab-[0-9-]*' | sort -t - -k 3 -n | tail -n 1; }
probing() { [[ $(lttng list "$(newest)") == *userspace-probe* ]]; }
eventually probing
# The probes have to be hit, so the service gets to serve several requests, of 100 writes each.
writes() { sed -n 's/^syscw: //p' "/proc/$server/io"; }
enough=$(($(writes) + 1000))
served() { (($(writes) >= enough)); }
sleep 0.3
eventually served
kill -INT "$job"
job_ends_with 0
kill $server

holds 'any(.switches[]; .kind == "function" and .off_ns == null) and .captures[-1].during.detectors != null'
expect 0 "$patlab" stats "$scratch/run/$(jq -r '.captures[-1].capture' "$scratch/out")/during" --json
holds '.by_name | with_entries(select(.key | startswith("probe_"))) | add > 0'
[[ $(tracers) == "$found" ]] || die "the tracers are not as they were: $(tracers)"
