# SPDX-License-Identifier: GPL-2.0

AGENT_TESTS := tests/python/agent

$(call pytest_suite,keeper,debian,native,$(AGENT_TESTS)/test_keeper.py \
	$(AGENT_TESTS)/test_keeper_arrays.py $(AGENT_TESTS)/test_keeper_graphs.py \
	$(AGENT_TESTS)/test_walk_limits.py)
$(call pytest_suite,keeper,conda,native,$(AGENT_TESTS)/test_keeper_arrays.py \
	$(AGENT_TESTS)/test_keeper_graphs.py)
$(call pytest_suite,keeper-in-run,debian,native,$(AGENT_TESTS)/test_keeper_in_run.py \
	$(AGENT_TESTS)/test_unnoticed.py)
$(call pytest_suite,grpc-call,debian,native,$(AGENT_TESTS)/test_grpc_call.py)
$(call pytest_suite,ray-adapter,debian,native,$(AGENT_TESTS)/test_ray_adapter.py)
$(call pytest_suite,keeper-installed,debian,guest,\
	$(AGENT_TESTS)/test_keeper_in_run.py::test_names_the_keeper_at_the_end)
$(call pytest_suite,ray-store,conda,native,$(AGENT_TESTS)/test_ray_store.py \
	$(AGENT_TESTS)/test_ray_jobs.py)
