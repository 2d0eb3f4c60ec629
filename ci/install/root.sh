#!/usr/bin/env bash
# The README's two commands as root, on a machine without sudo.
# shellcheck source=ci/install/common
source "$(dirname "$0")/common"
SUDO_FORCE_REMOVE=yes dpkg --purge sudo
who=root
reuse_guest

run <<'END'
git clone file:///srv/patlab.git "my work/patlab"
cd "my work/patlab"
make check-patterns $CHECK
make test
END
