# SPDX-License-Identifier: LGPL-2.1-or-later

LIB_SOURCES := $(wildcard lib/*.c)
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
LIB_PKGS := liburcu-bp
LIB_SONAME := libobjarena.so.0
LIB_FILE := libobjarena.so.$(VERSION)

# With the default TLS model, every allocation would call __tls_get_addr() twice.
LIB_CFLAGS := -fPIC -fvisibility=hidden -fno-semantic-interposition -ftls-model=initial-exec

$(LIB_OBJECTS): private LOCAL_CFLAGS += $(LIB_CFLAGS)
$(LIB_OBJECTS) $(BUILD)/lib/$(LIB_FILE): private PKGS += $(LIB_PKGS)

# nodelete: after dlclose() the janitor may still run, and threads still exit through the library.
LIB_LDFLAGS := -shared -Wl,--version-script=lib/libobjarena.map -Wl,-Bsymbolic-functions \
	-Wl,-z,defs -Wl,-z,nodelete

$(BUILD)/lib/$(LIB_FILE): private LOCAL_LDFLAGS += $(LIB_LDFLAGS) -Wl,-soname,$(LIB_SONAME)
$(BUILD)/lib/$(LIB_FILE): $(LIB_OBJECTS) lib/libobjarena.map
	$(LINK)

$(LIBOBJARENA_SO): $(BUILD)/lib/$(LIB_FILE)
	$(Q)ln -sf $(LIB_FILE) $(@D)/$(LIB_SONAME) && ln -sf $(LIB_SONAME) $@

$(LIBOBJARENA_A): $(LIB_OBJECTS)
	$(call announce,AR)
	$(Q)mkdir -p $(@D) && rm -f $@ && $(AR) rcsD $@ $^

ALL += $(LIBOBJARENA_SO) $(LIBOBJARENA_A)
INSTALL += install-lib
UNINSTALL += uninstall-lib

install-lib: $(LIBOBJARENA_SO) $(LIBOBJARENA_A)
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) include/objarena.h
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/linux $(wildcard include/uapi/linux/*.h)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(BUILD)/lib/$(LIB_FILE) $(LIBOBJARENA_A)
	ln -sf $(LIB_FILE) $(DESTDIR)$(LIBDIR)/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) $(DESTDIR)$(LIBDIR)/libobjarena.so
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|; /^#/d' lib/objarena.pc.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/objarena.pc

uninstall-lib:
	rm -f $(addprefix $(DESTDIR)$(INCLUDEDIR)/,objarena.h \
		$(patsubst include/uapi/%,%,$(wildcard include/uapi/linux/*.h)))
	rm -f $(addprefix $(DESTDIR)$(LIBDIR)/,$(LIB_FILE) $(LIB_SONAME) libobjarena.so libobjarena.a \
		pkgconfig/objarena.pc)
