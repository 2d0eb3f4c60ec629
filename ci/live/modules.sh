#!/bin/sh
# Each module in kmod/ survives 100 loads and unloads, and bad input, with no kernel warning and no leak.
set -eu

if [ "${1:-}" != --inside-guest ]; then
  cd "$(dirname "$0")/../.."
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  names=$(for source in kmod/*.c; do basename "$source" .c; done)
  # shellcheck disable=SC2086 # One argument for each module.
  timeout 600 build/patlab record --vm --memory 768 --patterns oom-kill --out "$scratch/run" -- \
    sh ci/live/modules.sh --inside-guest $names 2>&1 | tee "$scratch/log"
  grep -q '^all modules are sound' "$scratch/log"
  exit
fi

[ -n "${PATLAB_DISPOSABLE:-}" ] || exit 2
shift
pages=/sys/kernel/patlab_pages

die() {
  echo "FAIL: $*"
  exit 1
}
counter() { awk -v key="$2" '$1 == key || $1 == key ":" { print $2 }' "$1"; }
kernel_threads() { grep -l '^PPid:.2$' /proc/[0-9]*/status | xargs grep -h ^Name | grep -vc kworker; }

# In kB: what is free or in somebody's books. Pages that a module holds are neither.
accounted() {
  awk '/^(MemFree|Buffers|Cached|AnonPages|SReclaimable):/ { kb += $2 } $1 == "count:" { kb += 4 * $2 }
       END { print kb }' /proc/meminfo /proc/zoneinfo
}

refuses_parameter() {
  ! insmod "$file" "$1" 2>/dev/null || die "$name accepted $1"
}

refuses_command() {
  ! (echo "$2" >"/sys/kernel/$name/$1") 2>/dev/null || die "$name accepted $1 $2"
}

# Each file that can be written in the module's folder is a command.
refuses_nonsense() {
  for command in "/sys/kernel/$name"/*; do
    [ -n "$(find "$command" -perm -200 2>/dev/null)" ] || continue
    for argument in nonsense -1 99999999999; do refuses_command "${command##*/}" $argument; done
  done
}

check_pages() {
  refuses_parameter max_percent=0
  refuses_parameter max_percent=100
  insmod "$file" max_percent=10
  refuses_nonsense
  refuses_command take 15
  refuses_command scatter 0
  refuses_command scatter 3
  refuses_command scatter 16
  refuses_command request 11
  refuses_command release 0
  [ "$(counter $pages/stats held_pages)" -eq 0 ] || die "$name took memory unasked"

  echo 16 >$pages/take
  held=$(($(counter $pages/stats held_pages) * 4))
  total=$(counter /proc/meminfo MemTotal)
  [ "$held" -gt $((total / 11)) ] || die "$name took only $held of $total kB"
  [ "$held" -le $((total / 10)) ] || die "$name went past its cap: $held of $total kB"
  refuses_command request 10
  rmmod "$name"

  # Unloaded while it holds nearly everything.
  insmod "$file"
  echo 128 >$pages/take
  echo 1 >$pages/scatter
  rmmod "$name"
}

for name; do
  file=/usr/lib/patlab/modules/$name.ko
  insmod "$file"
  refuses_nonsense
  rmmod "$name"
  memory=$(accounted)
  vmalloc=$(counter /proc/meminfo VmallocUsed)
  threads=$(kernel_threads)

  for parameter in $(modinfo -F parm "$file" | cut -d: -f1); do
    for value in nonsense -1 2147483647; do refuses_parameter "$parameter=$value"; done
  done
  [ "$name" != patlab_pages ] || check_pages
  for _ in $(seq 100); do
    busybox insmod "$file"
    [ "$name" != patlab_pages ] || echo 8 >$pages/request
    busybox rmmod "$name"
  done

  [ "$(kernel_threads)" -le "$threads" ] || die "$name left threads behind"
  # One page for each load would be 400 kB.
  grown=$(($(counter /proc/meminfo VmallocUsed) - vmalloc))
  [ "$grown" -lt 300 ] || die "$name leaked $grown kB of vmalloc space"
  missing=$((memory - $(accounted)))
  [ "$missing" -lt 8192 ] || die "$name leaked $missing kB"
  ! dmesg | grep -E 'WARNING:|BUG:|Oops' || die "the kernel complained about $name"
  echo "$name: 100 loads; $missing kB of memory and $grown kB of vmalloc space unaccounted for"
done
echo "all modules are sound"
