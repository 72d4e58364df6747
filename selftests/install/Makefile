# SPDX-License-Identifier: GPL-2.0-only
# These compile under emulation, which is slow: "make test-install" runs them.
# install.sh takes the guest's own module away, so it comes last.
TEST_PROGS := unsupported.sh rpms.sh install.sh
ON_REQUEST := 1
TIMEOUT := 7200

include ../common.mk
