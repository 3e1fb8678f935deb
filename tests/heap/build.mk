# SPDX-License-Identifier: GPL-2.0

HEAP_PROGRAMS := $(BUILD)/tests/heap

$(call program,$(HEAP_PROGRAMS)/allocate,tests/heap/programs/allocate.c)
$(call program,$(HEAP_PROGRAMS)/static,tests/heap/programs/allocate.c)
$(call program,$(HEAP_PROGRAMS)/other_python,tests/heap/programs/other_python.c)
$(call program,$(HEAP_PROGRAMS)/late_python,tests/heap/programs/late_python.c)
$(call program,$(HEAP_PROGRAMS)/launch,tests/heap/programs/launch.c)
$(call program,$(HEAP_PROGRAMS)/stacks,tests/heap/programs/stacks.c)
$(HEAP_PROGRAMS)/static: private LOCAL_LDFLAGS += -static
$(HEAP_PROGRAMS)/other_python: private LOCAL_LDFLAGS += -rdynamic
# Lazy binding would take more of a stack than the sampler does, and so hide that.
$(HEAP_PROGRAMS)/stacks: private LOCAL_LDFLAGS += -Wl,-z,now

# The tests look for lines, whatever CFLAGS says.
$(call objects,$(addprefix tests/heap/programs/,allocate.c stacks.c)): private override CFLAGS = -O1 -g

$(HEAP_PROGRAMS)/containers $(HEAP_PROGRAMS)/containers.so: tests/heap/programs/containers.cc
	$(call announce,CXX)
	$(Q)mkdir -p $(@D) && $(CXX) -std=c++17 -Wall -O2 -g $(if $(suffix $@),-shared -fPIC) -o $@ $<

$(call program,$(HEAP_PROGRAMS)/sanitized,tests/heap/programs/allocate.c)
$(HEAP_PROGRAMS)/sanitized: private LOCAL_LDFLAGS += -fsanitize=address

$(HEAP_PROGRAMS)/musl: tests/heap/programs/foreign.c
	$(call announce,CC)
	$(Q)mkdir -p $(@D) && musl-gcc -Wall -o $@ $<

# Built here too, it has flags for the linters.
TEST_HELPERS += $(call objects,tests/heap/programs/foreign.c)

TEST_HELPERS += $(addprefix $(HEAP_PROGRAMS)/,allocate static sanitized \
	other_python late_python containers containers.so launch musl stacks)

$(call pytest_suite,heap,debian,native,$(filter-out %/test_guest.py,$(wildcard tests/heap/test_*.py)))
$(call pytest_suite,heap_guest,debian,guest,tests/heap/test_guest.py)
