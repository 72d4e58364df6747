# SPDX-License-Identifier: GPL-2.0-only
# Today's nmt against the last release, which vm/fetch builds from git.
TEST_PROGS := tools.sh upgrade.py saved.py
ONLY_ON := 6.12
# The release has no arm64.
NOT_ON := arm64
ONLY_ON_saved.py := host
USUAL := upgrade.py
TIMEOUT_tools.sh := 600

include ../common.mk
