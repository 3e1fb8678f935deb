# SPDX-License-Identifier: GPL-2.0
# Each C file here is a program of tests on the real module.

SYSTEM_SOURCES := $(wildcard tests/system/*.c)
SYSTEM_SUPPORT := $(wildcard tests/system/support/*.c)

# The debug kernel lacks the I/O controller, device cgroups and MEMORY_FAILURE.
SYSTEM_STOCK_ONLY := io_cgroup crun bad_memory
# These are slow there, and the soak, the fuzzer and the injected faults reach what they would.
SYSTEM_STOCK_ONLY += addresses charge debugging deposit examples futex io_uring limits \
	spill_dirs spill_space

# $(call system_test,NAME)
system_test = $(call $(if $(filter $1,$(SYSTEM_STOCK_ONLY)),stock,guest)_test,$(BUILD)/tests/system/$1, \
	tests/system/$1.c $(SYSTEM_SUPPORT) $(LIBOBJARENA_SO),json-c)

$(foreach name,$(basename $(notdir $(SYSTEM_SOURCES))),$(call system_test,$(name)))

$(BUILD)/tests/system/io_uring: private PKGS += liburing
