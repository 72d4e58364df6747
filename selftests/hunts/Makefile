# SPDX-License-Identifier: GPL-2.0-only
# Small services with one leak each, built as such programs are shipped, and hunted as the guide says.
LONG := 1
TEST_PROGS := leaks.py night.py
TEST_GEN_FILES := thumbnails chat gateway Shipper.class inventory inventory-stripped ingest relay compositor
HUNTS := $(TEST_PROGS)
TIMEOUT := 900

include ../common.mk
include ../names/go.mk

$(OUTPUT)/inventory: LDLIBS += -lsqlite3
$(OUTPUT)/relay: CFLAGS += -g0

$(OUTPUT)/inventory-stripped: $(OUTPUT)/inventory
	strip -o $@ $<

$(OUTPUT)/chat: chat.cc requests.h Makefile
	$(CXX) -O2 -g -Wall -o $@ $<

$(OUTPUT)/ingest: ingest.rs Makefile $(RUST)
	MAKEFLAGS= rustc -O -g -o $@ $<

GO := go
GO_SOURCES := gateway.go
$(OUTPUT)/gateway: $(GO_SOURCES) Makefile
	$(go_build)

$(OUTPUT)/Shipper.class: Shipper.java
	javac -d $(@D) $<
