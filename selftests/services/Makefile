# SPDX-License-Identifier: GPL-2.0-only
# top, a cgroup's reports, standing cgroups and the recorder. ../servers has the same with real servers.
TEST_PROGS := holders.py standing.py ranking.py members.py recorder.py v1.py
TEST_GEN_FILES := service
ONLY_ON_holders.py := oldest 6.12
ONLY_ON_standing.py := oldest 6.12
ONLY_ON_ranking.py := oldest 6.12
ONLY_ON_members.py := oldest 6.12
ONLY_ON_recorder.py := oldest 6.12
# Debian's later kernels are built without cgroup v1's memory controller.
ONLY_ON_v1.py := oldest 6.1
USUAL := standing.py ranking.py members.py recorder.py
HUNTS := holders.py
FIRST := v1.py

include ../common.mk

CFLAGS += -fno-optimize-sibling-calls -fno-ipa-icf -fno-builtin
