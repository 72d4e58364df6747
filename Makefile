# SPDX-License-Identifier: GPL-2.0-only
# "make help" lists the targets. The kernel's build system reads Kbuild instead of this file.

RELEASE := $(shell uname -r)
# Red Hat keeps the headers in /usr/src/kernels, and only the kernel's own package links to them.
KDIRS := /lib/modules/$(RELEASE)/build /usr/src/kernels/$(RELEASE)
KDIR ?= $(firstword $(patsubst %/Makefile,%,$(wildcard $(KDIRS:=/Makefile))) $(KDIRS))
# A plain "make test" has a quarter of an hour. CI names its other runs in MORE_KERNELS.
KERNELS ?= $(if $(TESTS),6.12 6.1,6.12:usual 6.1:quick,services/v1.py,bench) $(MORE_KERNELS) host
KERNEL ?= 6.12

VERSION := $(file <VERSION)
DKMS_SOURCE := $(DESTDIR)/usr/src/nmt-$(VERSION)
VM := selftests/vm
GUEST := $(VM)/run --kernel $(KERNEL)

# One word for the shell, whatever the text holds.
quote = '$(subst ','\'',$1)'

# Stops with one line if nmt cannot be built for KDIR.
kernel_problem = $(shell sh module/compat/check-kernel '$(KDIR)')
check_kernel = $(if $(kernel_problem),$(error $(kernel_problem)))

kernel_release = $(shell cut -d'"' -f2 '$(KDIR)/include/generated/utsrelease.h')

# Takes every version of nmt out of DKMS.
dkms_remove = for dir in /var/lib/dkms/nmt/[0-9]*; do \
		[ ! -d $$dir ] || dkms remove nmt/$${dir\#\#*/} --all || exit; done

# Writes the OOM kills that a loaded module keeps to files, with the installed nmtctl.
save_oom_kills = [ ! -d /sys/module/nmt ] || PATH='$(or $(PREFIX),/usr/local)/bin':$$PATH nmtctl save || true

MAKEFLAGS += --no-print-directory
unexport CMD

all: module

define HELP
make [KDIR=DIR]        nmt.ko, for the running kernel or the one in DIR
make tools             nmtctl and the libraries
make install           the module (through DKMS), the tools and the manual; PREFIX=, DESTDIR=
make uninstall         remove them again
make deb, rpm, dist    Debian or RPM packages, or a source tarball, in dist/
make demo [CMD='...']  hunt a leak, or report on CMD, in a throwaway guest
make shell             a prompt in such a guest
make test              the tests; KERNELS='host 6.1 6.12 latest rt debug', TESTS='DIR DIR/PROGRAM'
make test-long         every test, with other versions of runtimes from conda-forge; KERNEL=, TESTS=
make test-install      install and uninstall, each way, in a guest
make hunts             hunt known leaks, and check the first screen of each report
make bench             nmt's cost beside that of other tools
make fuzz              the fuzzers, for longer than "make test" runs them
make soak              everything at once on the debug kernel
make coverage          line coverage of the module's ledger and unwinder
make lint, format      check or apply the coding style; FILES='PATH...', CHECKS='shell tidy'
make deps              install the Debian packages that building and testing need
make clean             remove what was built from this checkout

KERNEL=NAME picks the guest of demo, shell, test-long, test-install and hunts.
ARGS='...' goes to bench, fuzz and soak.
endef

help:
	@:$(info $(HELP))

module:
	@$(check_kernel)
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	$(MAKE) -C userspace

install:
ifeq ($(DESTDIR),)
	@$(check_kernel)
	@[ "$$(id -u)" = 0 ] || { echo "Installing needs root: use sudo, or set DESTDIR" >&2; exit 1; }
	@$(VM)/deps build install
endif
	$(MAKE) -C userspace install
	rm -rf '$(DKMS_SOURCE)'
	find Kbuild VERSION module include -type f \( -name '*.[ch]' -o ! -name '*.*' \) \
		-exec install -D -m 644 {} '$(DKMS_SOURCE)/{}' \;
	install -m 644 dkms.conf '$(DKMS_SOURCE)'
	sed -i 's/#MODULE_VERSION#/$(VERSION)/' '$(DKMS_SOURCE)/dkms.conf'
ifeq ($(DESTDIR),)
	ldconfig
	@$(save_oom_kills)
	@$(dkms_remove)
	MAKEFLAGS= NMT_MUST_BUILD=1 dkms install nmt/$(VERSION) -k $(kernel_release) --kernelsourcedir '$(KDIR)'
endif

uninstall:
ifeq ($(DESTDIR),)
	@[ ! -d /run/systemd/system ] || systemctl stop 'nmt-record@*.service'
	rm -f /etc/systemd/system/*.wants/nmt-record@*.service
	@$(save_oom_kills)
	@# A helper that is supplying tables holds the module for a moment.
	[ ! -d /sys/module/nmt ] || rmmod nmt || { sleep 5 && rmmod nmt; }
	@$(dkms_remove)
	rm -rf /run/nmt /var/cache/nmt
endif
	rm -rf '$(DKMS_SOURCE)'
	$(MAKE) -C userspace uninstall
	$(if $(DESTDIR),,ldconfig)

deb:
	@$(VM)/deps build deb
	userspace/dist/build-debs dist $(DEB_ARCH)

rpm:
	@[ ! -f /etc/debian_version ] || $(VM)/deps build rpm
	userspace/dist/build-rpms dist

dist:
	mkdir -p dist
	git archive --prefix=nmt-$(VERSION)/ -o dist/nmt-$(VERSION).tar.gz HEAD

deps:
	@$(VM)/deps build guest test fuzz

# bash, unlike dash, becomes a simple CMD, so that the report is on CMD and not on the shell.
demo:
	@$(VM)/deps build guest
ifeq ($(value CMD),)
	@$(GUEST) --no-tests -- $(VM)/demo.sh
else
	@$(GUEST) --no-tests --timeout 3600 -- nmtctl run -- bash -c $(call quote,$(value CMD))
endif

shell:
	@$(VM)/deps build guest
	@$(GUEST) --no-tests --interactive --timeout 28800 -- bash --norc

test:
	@$(VM)/deps build guest test fuzz $(filter debug kcsan 6.18,$(subst :, ,$(KERNELS)))
	@TESTS='$(TESTS)' selftests/run $(KERNELS)

test-long:
	@$(VM)/deps build guest test test-long $(if $(TESTS),,debug)
	@TESTS='$(TESTS)' selftests/run $(if $(TESTS),$(KERNEL),$(KERNEL):long $(KERNEL) debug:stress/faults)

hunts:
	@$(VM)/deps build guest test
	@TESTS=hunts selftests/run $(KERNEL)

test-install: deb rpm
	@$(VM)/deps guest test test-install
	@$(VM)/fetch dkms
	@selftests/install/build-release
	@TESTS=install selftests/run $(KERNEL)

bench:
	@$(VM)/deps build guest test bench
	@$(VM)/fetch servers
	@selftests/bench/run $(ARGS)

fuzz:
	@$(VM)/deps build guest test fuzz
	@selftests/fuzz/run $(ARGS)

soak:
	@$(VM)/deps build guest test debug
	@$(VM)/build debug userspace selftests selftests/soak
	@$(VM)/run --kernel debug --timeout 7200 -- selftests/soak/run $(or $(ARGS),$(SOAK_MINUTES))

coverage:
	@$(VM)/deps build guest test
	@$(VM)/build selftests/unit
	@$(MAKE) -C selftests/unit coverage

lint:
	@$(VM)/deps build guest lint
	@.ci/lint $(CHECKS)

format:
	@.ci/lint format

clean:
	rm -rf "$$($(VM)/where build)" dist
	rm -f nmt.ko nmt.mod* nmt.o nmt.probed .*.cmd .module-common.o Module.symvers modules.order
	find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete
	$(MAKE) -C userspace clean

.PHONY: all help module tools install uninstall deb rpm dist deps demo shell
.PHONY: test test-long test-install hunts bench fuzz soak coverage lint format clean
