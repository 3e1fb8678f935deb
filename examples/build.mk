# SPDX-License-Identifier: GPL-2.0
# Each examples/NAME.c is a whole program, and becomes build/examples/NAME.

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
$(foreach example,$(EXAMPLES),$(call program,$(example),$(example:$(BUILD)/%=%).c $(LIBOBJARENA_SO)))

DEMO_JOB := $(BUILD)/examples/train
$(call program,$(DEMO_JOB),$(wildcard examples/demo/*.c) $(LIBOBJARENA_SO))

TEST_HELPERS += $(EXAMPLES) $(DEMO_JOB)

.PHONY: examples run-demo

examples: $(EXAMPLES) $(DEMO_JOB)
	@:

# Through the environment, so that the path may have any character.
run-demo: export DEMO_INPUT = $(value INPUT)
run-demo: $(DEMO_JOB) $(ARENACTL)
	$(Q)examples/demo/run $${DEMO_INPUT:+"$$DEMO_INPUT"}
