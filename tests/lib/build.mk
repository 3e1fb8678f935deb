# SPDX-License-Identifier: GPL-2.0

# The library with the double in place of lib/device.c.
DOUBLE_SOURCES := $(wildcard tests/lib/double/*.c)
DOUBLE_OBJECTS := $(call objects,$(DOUBLE_SOURCES))
LIBOBJARENA_DOUBLE_SO := $(BUILD)/tests/lib/libobjarena-double.so

$(DOUBLE_OBJECTS): private LOCAL_CFLAGS += $(LIB_CFLAGS) -iquote .
$(LIBOBJARENA_DOUBLE_SO): private PKGS += $(LIB_PKGS)
$(LIBOBJARENA_DOUBLE_SO): private LOCAL_LDFLAGS += $(LIB_LDFLAGS) -Wl,-soname,$(abspath $@)
$(LIBOBJARENA_DOUBLE_SO): $(filter-out %/device.o,$(LIB_OBJECTS)) $(DOUBLE_OBJECTS)
	$(LINK)

TEST_HELPERS += $(LIBOBJARENA_DOUBLE_SO)
