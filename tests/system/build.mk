# SPDX-License-Identifier: GPL-2.0
# Each C file here is a program of tests on the real module.

SYSTEM_SOURCES := $(wildcard tests/system/*.c)
SYSTEM_SUPPORT := $(wildcard tests/system/support/*.c)

$(foreach source,$(SYSTEM_SOURCES),$(call guest_test,$(BUILD)/$(source:.c=), \
	$(source) $(SYSTEM_SUPPORT) $(LIBOBJARENA_SO),json-c))
