#!/usr/bin/env bash
# A second `make check-patterns` builds nothing.
# shellcheck source=ci/live/common
source "$(dirname "$0")/common"

expect 0 make target T='all guest'
expect 0 make target T='all guest'
! grep -E 'Building|Linking|Generating|Setting up' "$log" || die "something was made again"
