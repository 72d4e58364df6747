# SPDX-License-Identifier: GPL-2.0-only
# The tests of Go in ../names, with other releases.
include ../names/go.mk

LONG := 1
FETCH := conda-go-nocgo-1.24 conda-go-nocgo
TEST_PROGS := versions.py
TEST_GEN_FILES := $(foreach release,1.24 newest,$(addprefix go-$(release)-,$(GO_FLAVOURS)))
TIMEOUT := 900

include ../common.mk

$(OUTPUT)/go-1.24-%: GO := $(NMT_CACHE)/conda-go-nocgo-1.24/root/bin/go
$(OUTPUT)/go-newest-%: GO := $(NMT_CACHE)/conda-go-nocgo/root/bin/go
$(TEST_GEN_FILES): $(GO_SOURCES) ../names/go.mk $(FETCH:%=$(NMT_CACHE)/%/recipe)
	$(go_build)
