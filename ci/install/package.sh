#!/usr/bin/env bash
# The .deb on a machine that has never seen the sources, and the steps of the workflow that users copy.
# shellcheck source=ci/install/common
source "$(dirname "$0")/common"
add_user
reuse_guest
apt-get update -qq
apt-get install -y -qq --no-install-recommends /kept/patlab.deb

# With the package's dependencies alone.
run <<'END'
$GUEST_TURN patlab check irq-latency cache-misses --variant induced
patlab validate >/dev/null
patlab run priority-inversion --replay
END

# The library's dependencies are recommended.
apt-get install -y -qq --no-install-recommends cmake g++ ninja-build python3-yaml libxml2-utils
apt-get satisfy -y -qq --no-install-recommends "$(dpkg-query -W -f '${Recommends}' patlab)"
run_offline <<<'works_anywhere /usr'

run_offline <<'END'
step() {
  python3 -c 'import sys, yaml
jobs = yaml.safe_load(open("/usr/share/doc/patlab/examples/workflow.yml"))["jobs"].values()
print(next(step["run"] for job in jobs for step in job["steps"] if step.get("name") == sys.argv[1]))' "$1" |
    $GUEST_TURN bash -e
}
export PATTERNS="long-sleep lock-bottleneck" SEED=$RANDOM SHARDS=2
SHARD=1 step Check
SHARD=2 step Check
step Merge
test "$(xmllint --xpath 'count(//testcase)' junit.xml)" = "$(cat shard-*.json | grep -c '"verdict": "PASS"')"
END

apt-get purge -y -qq patlab
test ! -e /usr/lib/patlab
