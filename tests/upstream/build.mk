# SPDX-License-Identifier: GPL-2.0

.PHONY: test-upstream

# Not part of `make test`: it runs thousands of other projects' tests twice.
test-upstream:
	$(Q)scripts/install-packages build upstream
	$(Q)$(MAKE) $(PARALLEL) user
	$(Q)tests/upstream/compare.py $(TESTS)
