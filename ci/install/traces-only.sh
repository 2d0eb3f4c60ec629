#!/usr/bin/env bash
# A stand-in for another distribution: shared libraries, and no QEMU, LTTng, GoogleTest, apt or dpkg.
# shellcheck source=ci/install/common
source "$(dirname "$0")/common"
add_user
apt-get update -qq
git -C /srv/patlab.git show HEAD:ci/packages/{library,build}.txt | grep -vE '^#|lttng|uring|gtest|gmock|benchmark' |
  xargs apt-get install -y -qq --no-install-recommends zstd nodejs
rm /etc/debian_version /usr/bin/{apt*,dpkg*} /etc/os-release
echo ID=other >/etc/os-release

run <<'END'
git clone file:///srv/patlab.git
cd patlab
make WERROR=ON
build/patlab validate >/dev/null
build/patlab run priority-inversion --replay
build/patlab report priority-inversion --out page.html
build/patlab doctor >doctor.txt
grep 'fix: install apt dpkg' doctor.txt
grep 'fix: install perf$' doctor.txt
grep 'only reads traces' doctor.txt
status=0
build/patlab check 2>error.txt || status=$?
test $status = 2
grep 'cannot record; install the headers' error.txt
END
