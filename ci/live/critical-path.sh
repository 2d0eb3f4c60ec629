#!/usr/bin/env bash
# The critical path of Debian's bash leads over TCP to a server's sleep, and perf's stacks name the function that waits.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
move_into_guest "$@"

ip link set lo up

# The whole of the sleep is in the client's wait, however late the client gets to it.
cat >"$scratch/serve" <<'SCRIPT'
#!/bin/sh
read -r client
until read -r _ _ state _ <"/proc/$client/stat" && [ "$state" = S ]; do :; done
sleep 1
echo done
SCRIPT
cat >"$scratch/ask" <<'SCRIPT'
#!/bin/bash
echo $$ >"$1"
exec 3<>/dev/tcp/127.0.0.1/7000
echo $$ >&3
read -r _ <&3
SCRIPT
chmod +x "$scratch/serve" "$scratch/ask"

start_server() {
  busybox nc -l -p 7000 -e "$scratch/serve" &
  eventually sh -c 'ss -Hltn | grep -q :7000'
}
leads_to_the_sleep() {
  expect 0 "$patlab" critical-path "$1" --tid "$(<"$scratch/pid")" --json --symfs /
  holds '.longest[0] | .comm == "sleep" and .state == "timer" and .end_ns - .begin_ns > 0.9e9'
}

echo "patlab record"
start_server
expect 0 "$patlab" record --packets --patterns lock-bottleneck --out "$scratch/recording" -- \
  "$scratch/ask" "$scratch/pid"
leads_to_the_sleep "$scratch/recording"

echo "perf, with stacks"
start_server
expect 0 perf record --all-cpus --mmap-pages 8M --no-buildid --no-bpf-event --output "$scratch/perf.data" \
  -e sched:sched_switch/call-graph=dwarf/ -e 'sched:sched_wak*,sched:sched_process_fork,sched:sched_process_exit' \
  -e 'irq:softirq_e*,timer:hrtimer_expire_e*,net:net_dev_queue,net:netif_receive_skb' -- \
  "$scratch/ask" "$scratch/pid"
leads_to_the_sleep "$scratch/perf.data"
jq -c .waits "$scratch/out" >"$log"
holds 'any(.waits[]; .comm == "ask" and (.function | startswith("zread")) and .time_ns > 0.9e9)'
