# SPDX-License-Identifier: GPL-2.0-only
# A storm of every feature at once. As a test it lasts a minute, and ./run makes it the soak.
LONG := 1
TEST_GEN_PROGS := soaker
TEST_GEN_FILES := mapper Mapper.class
TIMEOUT := 1800

# When optimized, the harness forgets at a failed ASSERT which process is to tear down.
CFLAGS += -O0

include ../common.mk

STORM := $(addprefix ../stress/,storm.c workloads.c clients.c upsets.c)
REDIRECT := $(NMT_BUILD)/malloc/redirect.o

$(OUTPUT)/soaker: soaker.c features.c residents.c commands.c $(STORM) $(REDIRECT) \
		  ../stress/storm.h $(LOCAL_HDRS)
	$(LINK.c) -I../stress -I$(NMT_TOP)/userspace/nmtctl -o $@ $(filter %.c %.o,$^) $(LDLIBS) -lunistring

$(REDIRECT): FORCE
	@$(MAKE) -C ../malloc $@

$(OUTPUT)/mapper: mapper.go
	env -u GOROOT GOCACHE=$(NMT_CACHE)/go-build CGO_ENABLED=0 go build -o $@ $< && touch $@

$(OUTPUT)/Mapper.class: Mapper.java
	javac -d $(@D) $<

.PHONY: FORCE
