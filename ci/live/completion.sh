#!/usr/bin/env bash
# Tab completes commands, patterns, options, values and files in bash, zsh and fish. This one boots no guest.
# shellcheck source=ci/live/terminal
source "$(dirname "$0")/terminal"
touch "$scratch/my-trace.dat"

completes() {
  local wanted=$1
  shift
  press "$@"
  eventually last_line_is "^$shell> $wanted\$"
  press C-u
}

declare -A set_up=(
  [bash]="PS1='bash> '; source <(patlab completion bash)"
  [zsh]="PS1='zsh> '; autoload compinit; compinit -D -u; source <(patlab completion zsh)"
  [fish]="set fish_autosuggestion_enabled 0; function fish_prompt; echo 'fish> '; end; patlab completion fish | source"
)
declare -A without_settings=([bash]=--norc [zsh]=-f [fish]=--no-config)
for shell in bash zsh fish; do
  echo "$shell"
  enter "HOME=$scratch $shell ${without_settings[$shell]}"
  enter "${set_up[$shell]}"
  eventually last_line_is "^$shell>\$"
  completes 'patlab run priority-inversion --replay' 'patlab ru' Tab prio Tab --rep Tab
  completes 'patlab run oom-kill --form cgroup --set headroom_mb=64' 'patlab run oom-kill --form c' Tab '--set he' Tab 64
  completes 'patlab check --variant=near-miss tlb-misses' 'patlab check --variant=n' Tab tl Tab
  completes 'patlab detect my-trace.dat --patterns oom-kill,long-sleep' 'patlab detect my-t' Tab '--patterns oom-kill,lon' Tab
  completes 'patlab report oom-kill my-trace.dat --json' 'patlab report oo' Tab my-t Tab --j Tab
  enter exit
  eventually last_line_is '^host>$'
done
