# SPDX-License-Identifier: GPL-2.0

BENCH_DIR := $(BUILD)/tests/bench
BENCH_MEASURE := $(call objects,tests/bench/measure.c)
BENCH_PROGRAMS :=

$(BENCH_MEASURE): private PKGS += json-c

# $(call benchmark,NAME,INPUTS,PKGS)
benchmark = $(call program,$(BENCH_DIR)/$1,$2 $(BENCH_MEASURE),$3 json-c)$(eval \
	BENCH_PROGRAMS += $(BENCH_DIR)/$1)

TEST_HELPERS += $(BENCH_MEASURE)
