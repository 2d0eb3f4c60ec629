#!/usr/bin/env bash
# Debian's other kernel, and a kernel from a build folder.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"

echo "6.12, for which LTTng's modules do not build"
expect 0 "$patlab" check priority-inversion memory-leak --variant induced --kernel 6.12 --json --out "$scratch/run"
said "so perf records the kernel's events"
holds '.machine | test("^Linux 6\\.12\\..*kernel events from perf$")'
jq -e '.tracers == ["lttng-ust", "perf"]' "$scratch"/run/memory-leak/induced/trace/recording.json >/dev/null ||
  die "other tracers recorded"

echo "a build folder"
# Building a kernel takes too long, so Debian's is laid out as `make` leaves one, with only a few modules.
images=("$cache"/kernel-*/boot/vmlinuz-6.12.*)
debian=${images[0]%/boot/*} release=${images[0]##*/vmlinuz-}
use_cache_with 'packages|qemu|system|lttng-sources'
cp -al "$debian/usr" "$PATLAB_CACHE/own"
build=$PATLAB_CACHE/own/src/linux-headers-$release
expect 2 "$patlab" shell --kernel "$build" -- true
said "bzImage: missing"

install -D "${images[0]}" "$build/arch/x86/boot/bzImage"
cp "$debian/lib/modules/$release"/modules.builtin{,.modinfo} "$build"
/sbin/modprobe --config=/dev/null --dirname "$debian" --set-version "$release" --show-depends --all \
  virtio_pci virtio_blk virtio_console ext4 overlay null_blk | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
  while read -r packed; do
    module=drivers/$(basename "$packed" .ko.xz)
    xzcat "$packed" | install -D /dev/stdin "$build/$module.ko"
    echo "$module.o"
  done >"$build/modules.order"
expect 0 "$patlab" shell --kernel "$build" --module null_blk --module patlab_lock -- sh -c 'uname -r; ls /dev/nullb0'
said "$release"
said /dev/nullb0
