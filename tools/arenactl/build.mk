# SPDX-License-Identifier: GPL-2.0

ARENACTL_SOURCES := $(wildcard tools/arenactl/*.c tools/arenactl/*/*.c) \
	tools/heap/preload.c tools/heap/program.c
ARENACTL_PKGS := libnl-genl-3.0 smartcols json-c libxxhash libzstd libdw ncursesw $(LIB_PKGS)

# The library's helpers are included as lib/NAME.h.
ARENACTL_CFLAGS := -iquote tools/arenactl -iquote . -DVERSION='"$(VERSION)"' \
	-DLIBDIR='"$(LIBDIR)"'

$(call program,$(ARENACTL),$(ARENACTL_SOURCES) $(LIBOBJARENA_A),$(ARENACTL_PKGS))
$(call objects,$(ARENACTL_SOURCES)): private LOCAL_CFLAGS += $(ARENACTL_CFLAGS)
include tools/arenactl/report/build.mk

ALL += $(ARENACTL)
INSTALL += install-arenactl
UNINSTALL += uninstall-arenactl

install-arenactl: $(ARENACTL)
	install -D $< $(DESTDIR)$(BINDIR)/arenactl
	install -D -m 644 tools/arenactl/completion.bash $(DESTDIR)$(COMPLETIONDIR)/arenactl

uninstall-arenactl:
	rm -f $(DESTDIR)$(BINDIR)/arenactl $(DESTDIR)$(COMPLETIONDIR)/arenactl
