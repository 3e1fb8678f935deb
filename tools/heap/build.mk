# SPDX-License-Identifier: LGPL-2.1-or-later

HEAP_SOURCES := $(wildcard tools/heap/*.c tools/heap/keepers/*.c)
HEAP_LIBRARY := $(BUILD)/lib/objarena/libobjarena-heap.so
HEAP_NEW_LIBRARY := $(BUILD)/lib/objarena/libobjarena-heap-new.so
# One for each value that glibc gives $PLATFORM; preload.h says why.
HEAP_LINKS := $(foreach name,x86_64 haswell xeon_phi aarch64,$(HEAP_LIBRARY:.so=-$(name).so))
HEAP_AGENT_FILES := $(patsubst tools/heap/%,%,$(wildcard tools/heap/python/*.py \
	tools/heap/python/*/*.py))
HEAP_AGENT := $(addprefix $(BUILD)/lib/objarena/,$(HEAP_AGENT_FILES))

# The compiler must not turn malloc()'s own code into calls of it, and C++ exceptions pass through.
$(call objects,$(HEAP_SOURCES) tools/heap/new/new.c): private LOCAL_CFLAGS += -fPIC -fvisibility=hidden \
	-ftls-model=initial-exec -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc \
	-fno-builtin-free -fasynchronous-unwind-tables -fno-plt

# An unwinder of its own shares no lock with the program's, and needs no library loaded.
$(HEAP_LIBRARY): private LOCAL_LDFLAGS += -shared -static-libgcc -Wl,--exclude-libs,ALL \
	-Wl,-Bsymbolic-functions -Wl,-z,defs -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--wrap=_Unwind_Find_FDE
$(HEAP_LIBRARY): $(call objects,$(HEAP_SOURCES))
	$(LINK)

$(HEAP_LINKS): | $(HEAP_LIBRARY)
	$(Q)ln -sf $(notdir $(HEAP_LIBRARY)) $@

$(HEAP_NEW_LIBRARY): private LOCAL_LDFLAGS += -shared -Wl,-z,defs -Wl,-z,now
$(HEAP_NEW_LIBRARY): $(call objects,tools/heap/new/new.c)
	$(LINK)

$(BUILD)/lib/objarena/python/%.py: tools/heap/python/%.py
	$(Q)install -D -m 644 $< $@

ALL += $(HEAP_LIBRARY) $(HEAP_LINKS) $(HEAP_NEW_LIBRARY) $(HEAP_AGENT)
INSTALL += install-heap
UNINSTALL += uninstall-heap

install-heap: $(HEAP_LIBRARY) $(HEAP_NEW_LIBRARY) | $(HEAP_LINKS)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR)/objarena $^
	cp -Pf $| $(DESTDIR)$(LIBDIR)/objarena
	for file in $(HEAP_AGENT_FILES); do \
		install -D -m 644 tools/heap/$$file $(DESTDIR)$(LIBDIR)/objarena/$$file || exit; \
	done
	-$(PYTHON) -m compileall -q -d $(LIBDIR)/objarena/python $(DESTDIR)$(LIBDIR)/objarena/python

uninstall-heap:
	rm -rf $(DESTDIR)$(LIBDIR)/objarena/python
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/objarena/,\
		$(notdir $(HEAP_LIBRARY) $(HEAP_LINKS) $(HEAP_NEW_LIBRARY)))
	-rmdir $(DESTDIR)$(LIBDIR)/objarena
