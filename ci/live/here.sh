#!/usr/bin/env bash
# `check --here` refuses a machine without its owner's consent, and passes and cleans up on one with it.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"
move_into_guest "$@"
watch_for_leftovers

rm /etc/patlab-disposable
expect 2 "$patlab" check --here oom-kill --out "$scratch/refused"
said /etc/patlab-disposable
[[ ! -e $scratch/refused ]] || die "a refused check left a folder"

touch /etc/patlab-disposable
# In here patlab cannot see that the host stalls it, and so records nothing again.
expect '0|1' "$patlab" check --here oom-kill --form global --json --out "$scratch/run"
cases_hold 'length == 2 and all(right)'
holds '.machine | endswith("this machine")'
nothing_is_left
