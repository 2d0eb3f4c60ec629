#!/usr/bin/env bash
# On real runs, the oracles reject an inducer that does nothing and a mute detector; shards merge; a sweep crosses harm.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"

mkdir "$scratch/oracles"
sed 's/^threads = { default = 40/threads = { default = 0/' oracles/thread-swamping.toml >"$scratch/oracles/thread-swamping.toml"
cp oracles/tcp-retransmits.toml "$scratch/oracles"
threshold=$("$patlab" explain tcp-retransmits --json | jq -r '.thresholds[0].name')
seed=$RANDOM
for shard in 1 2; do
  expect 1 "$patlab" check --oracles "$scratch/oracles" --variant induced --set "tcp-retransmits.$threshold=1e9" \
    --seed $seed --shard $shard/2 --out "$scratch/$shard" --json
  cp "$scratch/out" "$scratch/$shard.json"
done
expect 1 "$patlab" merge "$scratch"/[12].json --json
holds '.cases[0] | .verdict == "FAIL" and (.reason | test("missed")) and (.reproduce | test("run tcp-retransmits .*--seed .*--set"))'
holds '.cases[-1] | .verdict == "BROKEN" and (.reason | test("the witness"))'
grep -q '<failure message="missed' "$scratch/1/junit.xml" || die "the JUnit file lacks the failure"

expect 0 "$patlab" sweep thread-swamping --values 0,20 --out "$scratch/sweep" --json
holds '[.points[] | [.harm, .detector.status]] == [[false, "quiet"], [true, "fired"]]'
