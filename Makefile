# SPDX-License-Identifier: GPL-2.0
#
# `make help` lists the targets. All output goes to build/.
#
# Each directory describes itself in a build.mk, with paths from the top of the checkout:
#
#   $(call program,OUTPUT,INPUTS,PKGS)       Links a program. INPUTS are C files, objects and
#                                            libraries; PKGS are pkg-config names.
#   $(call native_test,OUTPUT,INPUTS,PKGS)   The same, with tests/support; `make test` runs it here.
#   $(call guest_test,OUTPUT,INPUTS,PKGS)    The same; `make test` runs it on each guest kernel.
#   stock_test, newest_test, debug_test      The same; on 6.1 and 6.12, on 6.12, or on debug.
#   $(call pytest_suite,NAME,PYTHON,WHERE,PATHS)
#                                            Runs pytest on PATHS. PYTHON is debian or conda. WHERE
#                                            is native, guest (6.12 only), or booting, for tests
#                                            that boot their own guest.
#   $(call objects,SOURCES)                  dir/x.c becomes build/obj/dir/x.o.
#   TARGET: private PKGS += NAME             pkg-config flags, for an object or a link.
#   TARGET: private LOCAL_CFLAGS += FLAG     Other flags; also LOCAL_LDFLAGS and LOCAL_LDLIBS.
#   $(COMPILE), $(LINK)                      The recipes, for a rule of the directory's own.
#
# A build.mk appends to these lists:
#
#   ALL                          What `make` builds, and the guest sees as installed.
#   NATIVE_TESTS, GUEST_TESTS    Executables that print TAP. The test macros append here, and to
#                                STOCK_TESTS, NEWEST_TESTS and DEBUG_TESTS.
#   PYTHON_TESTS, CONDA_TESTS    The same, for a 6.12 guest each; the second has scripts/python-env.
#   RAY_TESTS                    As CONDA_TESTS, with the slow clock. WHERE is ray-guest.
#   BOOTING_TESTS                Those that boot guests of their own.
#   TEST_HELPERS                 What else the tests need built.
#   INSTALL, UNINSTALL           Phony targets that `make install` and `make uninstall` run.
#
# examples/build.mk defines run-demo, which `make demo` runs once the packages are there.

VERSION := 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
KDIR ?= /lib/modules/$(shell uname -r)/build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

BUILD := build
ARENACTL := $(BUILD)/bin/arenactl
LIBOBJARENA_SO := $(BUILD)/lib/libobjarena.so
LIBOBJARENA_A := $(BUILD)/lib/libobjarena.a

ALL :=
NATIVE_TESTS :=
GUEST_TESTS :=
STOCK_TESTS :=
NEWEST_TESTS :=
DEBUG_TESTS :=
PYTHON_TESTS :=
CONDA_TESTS :=
RAY_TESTS :=
TEST_HELPERS :=
INSTALL :=
UNINSTALL :=

.DEFAULT_GOAL := all
include scripts/rules.mk
include $(wildcard $(addsuffix /build.mk,lib python tools/arenactl tools/heap examples \
	Documentation tests/abi tests/package tests/lib tests/arenactl tests/leaks tests/heap tests/system \
	tests/cross tests/upstream tests/docs tests/faults tests/soak tests/fuzz tests/fuzz/parsers tests/coverage tests/bench \
	tests/python/* tests))

.PHONY: all user module install install-user install-module install-module-source uninstall \
	uninstall-module demo clean lint format help $(INSTALL) $(UNINSTALL)

all: user module

user: $(ALL)
	@:

ifneq ($(wildcard $(KDIR)/Makefile),)
# A distribution's headers ask for BTF and for a signature, but may lack pahole and the key.
WITHOUT_BTF = $(if $(shell command -v pahole),,CONFIG_DEBUG_INFO_BTF_MODULES=)
SIGNING_KEY = $(shell sed -n 's/^CONFIG_MODULE_SIG_KEY="\(.*\)"/\1/p' $(KDIR)/.config)
WITHOUT_SIGNATURE = $(if $(filter pkcs11:%,$(SIGNING_KEY))$(wildcard $(SIGNING_KEY) \
	$(KDIR)/$(SIGNING_KEY)),,CONFIG_MODULE_SIG_ALL=)

module:
	$(Q)scripts/build-module $(KDIR) $(BUILD)/kmod/host $(WITHOUT_BTF)

install-module: module
	$(Q)$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/kmod/host) INSTALL_MOD_PATH=$(DESTDIR) \
		$(WITHOUT_SIGNATURE) cmd_depmod= modules_install
	$(if $(DESTDIR),,depmod $(KERNEL_RELEASE))
else ifeq ($(origin KDIR),file)
module install-module:
	@echo "Left out the module: $(KDIR) has no kernel headers. Install" \
		"linux-headers-$$(uname -r) or set KDIR. 'make demo' and 'make test' need neither." >&2
else
module install-module:
	$(error cannot build the module: KDIR=$(KDIR) has no kernel headers)
endif

# Debian's kernel.release lacks the ABI suffix that names the directory of modules.
KERNEL_RELEASE = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	$(KDIR)/include/generated/utsrelease.h 2>/dev/null),$(shell uname -r))
MODULE_DIR = $(DESTDIR)/lib/modules/$(KERNEL_RELEASE)
INSTALLED_MODULE = $(wildcard $(MODULE_DIR)/extra/kmod/objarena.ko* \
	$(MODULE_DIR)/updates/kmod/objarena.ko*)
REFRESH_LIBRARY_CACHE = $(if $(DESTDIR),,$(if $(filter 0,$(shell id -u)),ldconfig))

# For DKMS.
install-module-source:
	for file in Kbuild $(filter-out %.mod.c,$(wildcard kmod/*.[ch])) $(wildcard include/uapi/*/*.h); do \
		install -D -m 644 $$file $(DESTDIR)/usr/src/objarena-$(VERSION)/$$file || exit; \
	done

install-user: $(INSTALL)
	@:

install: install-user install-module
	$(REFRESH_LIBRARY_CACHE)

uninstall: $(UNINSTALL) uninstall-module
	$(REFRESH_LIBRARY_CACHE)

uninstall-module:
	$(if $(INSTALLED_MODULE),rm $(INSTALLED_MODULE) $(if $(DESTDIR),,&& depmod $(KERNEL_RELEASE)))

# A second make, so that nothing is built before its packages are there.
demo:
	$(Q)scripts/install-packages build guest
	$(Q)$(MAKE) $(PARALLEL) run-demo

lint:
	$(Q)scripts/lint $(addprefix --only ,$(LINTS)) $(FILES)

format:
	$(Q)scripts/lint --fix $(FILES)

clean:
	rm -rf $(BUILD)

help:
	@echo 'make              the library, arenactl, and the module for KDIR'
	@echo 'make user         the same without the module'
	@echo 'make examples     the examples in C, in build/examples/'
	@echo 'make install      under DESTDIR and PREFIX; also uninstall'
	@echo 'make demo         name a leaking line and spill it under a running job'
	@echo 'make test         the tests of CI; narrow them with KERNELS=, TESTS= and CASES='
	@echo 'make test-boot    boot each guest kernel 20 times'
	@echo 'make test-install install, use and remove it in a guest; also WAYS= and KERNEL='
	@echo 'make test-cross   build for arm64, and run tests there'
	@echo "make test-upstream run CPython's and NumPy's tests, watched and alone; also TESTS="
	@echo 'make soak         every kind of work at once, for SOAK_SECONDS; also SEED='
	@echo 'make coverage     the lines of the module that the tests reach'
	@echo 'make fuzz         fuzz the module and the parsers for FUZZ_SECONDS, from SEED'
	@echo 'make fuzz-module  only the module; also fuzz-parsers'
	@echo 'make bench        measure beside the peers; narrow it with BENCHES='
	@echo 'make lint         all linters; narrow them with LINTS= and FILES='
	@echo 'make format       reformat the C and Python files, or FILES='
	@echo 'make clean        remove build/'
	@echo 'V=1 shows the commands, and WERROR=1 makes warnings fatal.'
