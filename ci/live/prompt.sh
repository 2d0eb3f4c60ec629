#!/usr/bin/env bash
# `patlab shell` is a real terminal with the tools ready, and brings traces out.
# shellcheck source=ci/live/terminal disable=SC2016 # What is typed is for the guest's shell.
source "$(dirname "$0")/terminal"
at_prompt() { eventually last_line_is '^guest:/out#$'; }

start "patlab shell --out kept --module 'null_blk nr_devices=1'"
at_prompt

echo "the terminal"
enter 'echo "$(tty) $(stty size) $(ls /dev/nullb0)"'
shows '^/dev/pts/[0-9]+ 24 80 /dev/nullb0$'
terminal resize-window -x 100 -y 30
enter 'until [[ $(stty size) != "24 80" ]]; do sleep 0.1; done; echo "size $(stty size)"'
shows '^size 30 100$'
press 'cho edéé' BSpace ited C-a e Enter
shows '^edéited$'
press Up ' again' Enter
shows '^edéited again$'
enter 'yes flood'
shows '^flood$'
press C-c
at_prompt
enter 'echo "interrupted $?"'
shows '^interrupted 130$'

echo "the tools"
wipe
enter 'lttng create && lttng enable-event --kernel sched_switch,sched_waking,sched_wakeup && lttng start; echo "lttng $?"'
shows '^lttng [0-9]+$'
press 'induce priority-inv' Tab '--rounds 1; echo "perf $?"' C-a 'perf record -a -F 99 -- ' Enter
shows '^perf [0-9]+$'
on_screen '^perf 0$' || die "perf or induce failed"
enter 'patlab report perf.data >/dev/null; echo "report $?"'
shows '^report [0-9]+$'
enter 'exit 5'
ends_with 5

expect 0 "$patlab" detect --json --patterns priority-inversion "$scratch/kept/lttng-traces"
holds '.findings[0].pattern == "priority-inversion"'
expect 0 "$patlab" stats --json "$scratch/kept/perf.data"
holds '.events > 20'
[[ -s $scratch/kept/report.html ]] || die "the guest's patlab drew no report"

echo "a command that heeds no key"
start "patlab shell --tty -- sh -c 'stty raw; echo saved >/out/file; echo deaf; sleep 600'"
shows '^deaf'
press 'C-]'
shows 'status [0-9]+ modes'
on_screen 'status 129 modes kept' || die "Ctrl-] did not hang up"
[[ $(cat "$scratch"/runs/shell-*/file) == saved ]] || die "the file was not brought out"
