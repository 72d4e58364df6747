# SPDX-License-Identifier: GPL-2.0-only
# These compile under emulation, which is slow: "make test-install" runs them.
# install.sh takes the guest's own module away, so it comes last.
TEST_PROGS := unsupported.sh rpms.sh upgrade.py install.sh
# build-release makes the release's module for this kernel alone.
ONLY_ON_upgrade.py := 6.12
ON_REQUEST := 1
TIMEOUT := 7200
TIMEOUT_upgrade.py := 1200

include ../common.mk
