#!/usr/bin/env bash
# The README's two commands as a user with sudo, in a path with spaces. Then without root or a network, and
# installed with the checkout gone.
# shellcheck source=ci/install/common
source "$(dirname "$0")/common"
add_user
echo 'stranger ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/stranger

run <<'END'
git clone file:///srv/patlab.git "my work/patlab"
cd "my work/patlab"
make check-patterns $CHECK
END
keep_guest
run <<<'make -C "my work/patlab" package'
cp "$HOME/my work/patlab"/build/patlab_*.deb /kept/patlab.deb
run <<<'make -C "my work/patlab" setup-test'

rm /etc/sudoers.d/stranger
run_offline <<'END'
cd "my work/patlab"
make test
make check-patterns $CHECK PATTERNS=long-sleep
make validate >/dev/null
make install PREFIX="$HOME/first"
cd
mv first "my programs"
rm -rf "my work"
PATH="$HOME/my programs/bin:$PATH"
works_anywhere "$HOME/my programs"
END
