#!/usr/bin/env bash
# `patlab run --hold` shows the witness live, a key switches the cause, and it leaves nothing behind.
# shellcheck source=ci/live/terminal
source "$(dirname "$0")/terminal"
gone() { [[ ! -e /proc/$1 ]]; }

start "patlab run memory-leak --hold"
# The first witness counts the records that were never freed.
shows '^ +[0-9:]+  on +[0-9]{3,} ▇'
shows '^The cause is on'
qemu=$(pgrep -P "$(pgrep -P "$(pgrep -P "$(terminal display -p '#{pane_pid}')")")" qemu-patlab)
press Space
shows '^ +[0-9:]+  off +0 '
wipe
press Space
shows '^ +[0-9:]+  on +[0-9]{3}'
press q
ends_with 0
gone "$qemu" || die "QEMU was left running"
[[ ! -e $scratch/runs ]] || die "it left a folder"

echo "Ctrl-C, on a pattern that needs no guest"
start "patlab run cache-misses --hold --variant control"
shows '^The cause is off'
press C-c
ends_with 0
