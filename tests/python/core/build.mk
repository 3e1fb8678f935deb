# SPDX-License-Identifier: GPL-2.0

CORE_TESTS := $(patsubst %,tests/python/core/test_%.py,arena interruptions manual messages queues sites)

$(call pytest_suite,core,debian,guest,$(CORE_TESTS))
$(call pytest_suite,without_module,debian,native,\
	tests/python/core/test_interface.py tests/python/core/test_without_module.py)

# NumPy 2 differs only in its arrays.
$(call pytest_suite,core,conda,guest,tests/python/core/test_messages.py)
