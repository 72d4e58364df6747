# SPDX-License-Identifier: GPL-2.0-only
# A cgroup's reports on real PostgreSQL, nginx and systemd, each started in the guest.
LONG := 1
FETCH := servers
TEST_PROGS := servers.py recorder.py
HUNTS := servers.py
TIMEOUT := 900

include ../common.mk
