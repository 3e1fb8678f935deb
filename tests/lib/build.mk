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

# The C files here run on the double and on the module; those in unit/ and module/ only there.
LIB_TESTS := $(wildcard tests/lib/*.c tests/lib/support/*.c)
LIB_TEST_SUPPORT := $(wildcard tests/system/support/*.c)
LIB_MODULE_TESTS := $(LIB_TESTS) $(wildcard tests/lib/module/*.c)

$(call stock_test,$(BUILD)/tests/lib/library, \
	$(LIB_MODULE_TESTS) $(LIB_TEST_SUPPORT) $(LIBOBJARENA_SO),json-c)
$(call objects,$(LIB_MODULE_TESTS)): private LOCAL_CFLAGS += -iquote .

# pattern.c makes the tests' accesses to blocks, which ThreadSanitizer must see.
SANITIZED_SOURCES := $(filter-out lib/device.c,$(LIB_SOURCES)) $(DOUBLE_SOURCES) $(LIB_TESTS) \
	$(wildcard tests/lib/unit/*.c) tests/system/support/pattern.c

# $(call sanitized_test,SANITIZER,SOURCES)
define sanitized_test
$(call native_test,$(BUILD)/tests/lib/library-$1,$(patsubst %.c,$(BUILD)/$1/%.o,$2) \
	$(filter-out $2,$(LIB_TEST_SUPPORT)),$(LIB_PKGS) json-c)
$(BUILD)/tests/lib/library-$1: private LOCAL_LDFLAGS += -fsanitize=$1
$(BUILD)/$1/%.o: private LOCAL_CFLAGS += -fsanitize=$1 -fno-sanitize-recover=all -iquote . \
	-Itests/support
$(BUILD)/$1/%.o: %.c
	$$(COMPILE)
endef

# The first two keep locks of their own across a fork, on which the child may then hang.
$(eval $(call sanitized_test,address,$(filter-out tests/lib/fork.c,$(SANITIZED_SOURCES))))
$(eval $(call sanitized_test,thread,$(filter-out tests/lib/fork.c,$(SANITIZED_SOURCES))))
$(eval $(call sanitized_test,undefined,$(SANITIZED_SOURCES)))

# liburcu misaligns its own readers, and its lists cast their heads to the type of their entries.
$(BUILD)/undefined/%.o: private LOCAL_CFLAGS += -fno-sanitize=alignment

# Each replaces a function of the C library, and so is a program of its own.
$(call native_test,$(BUILD)/tests/lib/exiting_thread, \
	tests/lib/alone/exiting_thread.c $(LIBOBJARENA_DOUBLE_SO))
$(call native_test,$(BUILD)/tests/lib/locking_malloc, \
	tests/lib/alone/locking_malloc.c $(LIBOBJARENA_DOUBLE_SO))

NATIVE_TESTS += tests/lib/interface
