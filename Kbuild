# SPDX-License-Identifier: GPL-2.0

obj-m := kmod/objarena.o

kmod/objarena-y := $(addprefix kmod/,$(addsuffix .o, \
	access alloc arena autospill block cgroup client culprit deposit describe device dump \
	errand event extent fault folio hold holding idle ioctl job ledger lifeline listing lookup \
	main netlink oom pagecache parts peek pin plan poller quarantine queue readback region registry \
	relief report request residency restore room select settings shrinker site spill spill_file \
	spill_io spill_target summary sweep ticket transfer user wait warm))

kmod/objarena-$(OBJARENA_KUNIT) += $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/tests/kunit/*.c))

ccflags-y := -I$(src)/include/uapi -I$(src)/kmod

# $(call probe,FEATURE,TEXT,HEADER), for kmod/compat.h. Stable kernels gain interfaces by
# backport, so a version number does not tell.
probe = $(shell grep -qs '$(2)' $(srctree)/include/$(3) && echo -DHAVE_$(1))

objarena-features := \
	$(call probe,FOLIO_BATCH_RELEASE,__folio_batch_release,linux/pagevec.h) \
	$(call probe,GENL_INFO_DUMP,genl_info_dump,net/genetlink.h) \
	$(call probe,INLINE_FOLIO_MAPCOUNT,inline int folio_mapcount,linux/mm.h) \
	$(call probe,LIST_LRU_ADD_OBJ,list_lru_add_obj,linux/list_lru.h) \
	$(call probe,MNT_IDMAP,struct mnt_idmap,linux/fs.h) \
	$(call probe,RELEASE_FAULT_LOCK,release_fault_lock,linux/mm.h) \
	$(call probe,SHRINKER_ALLOC,shrinker_alloc,linux/shrinker.h) \
	$(call probe,VM_FLAGS_SET,vm_flags_set,linux/mm.h)

ccflags-y += $(objarena-features)
