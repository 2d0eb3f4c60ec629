#!/usr/bin/env bash
# locks on programs that we did not write, and on its own generator.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"

echo "sysbench asks for one mutex over and over"
expect 0 "$patlab" record --vm --memory 768 --out "$scratch/sysbench" -- \
  sysbench mutex --mutex-num=1 --threads=16 --mutex-locks=2000 run
expect 0 "$patlab" locks "$scratch/sysbench" --json
holds '.locks[0] | .class == "high-frequency" and .metrics.gets > 10000'
holds '[.locks[1:][].class] | unique == ["low"]'

echo "threads share an SQLite connection"
expect 0 "$patlab" record --preload --patterns lock-bottleneck --out "$scratch/sqlite" -- \
  sh -c "exec /usr/bin/python3 ci/live/shared_connection.py >'$scratch/witness'"
expect 0 cat "$scratch/witness"
holds '.query_ms > 1 and .waiting_share > 0.4 and .cpus_used < 1.3'
expect 0 "$patlab" locks "$scratch/sqlite" --json
holds '.locks[0] | .class == "long-hold" and (.name | test("sqlite3"))'

echo "fresh points"
expect 0 "$patlab" locks --generate 60 --seed 9 --out "$scratch/points.csv"
expect 0 "$patlab" locks --score "$scratch/points.csv" --json
holds '.points == 60 and .elsewhere.accuracy > 0.8'
