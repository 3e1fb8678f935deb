# SPDX-License-Identifier: GPL-2.0
# Verdicts and recordings: on simulated jobs, and on real ones in the heap and in arenas.

LEAKS_TEST_INPUTS := $(wildcard tests/leaks/support/*.c) $(ARENACTL_TEST_INPUTS)

# $(call leaks_test,MACRO,NAME)
leaks_test = $(call $1,$(BUILD)/tests/leaks/$2,tests/leaks/$2.c $(LEAKS_TEST_INPUTS), \
	$(ARENACTL_PKGS) $(LIB_PKGS))

$(foreach name,simulated rules history journal crowds recording long_recording full_disk output outcome in_heaps, \
	$(call leaks_test,native_test,$(name)))
$(call leaks_test,newest_test,in_arenas)
$(BUILD)/obj/tests/leaks/%.o: private LOCAL_CFLAGS += $(ARENACTL_CFLAGS)

$(call program,$(BUILD)/tests/leaks/jobs,tests/leaks/jobs.c $(LIBOBJARENA_SO))
TEST_HELPERS += $(BUILD)/tests/leaks/jobs
