# SPDX-License-Identifier: GPL-2.0
"""The adapter in states that a real Ray is seldom in, or that need more than one Ray."""

import textwrap

import walking
from running import CHECKOUT

LOADING = f"""
import types
sys.dont_write_bytecode = True
sys.path.insert(0, {str(CHECKOUT / "tools/heap/python")!r})
sys.modules["objarena_agent.calls"] = calls
sys.modules["ray"] = types.SimpleNamespace(__path__=["/ray"])
from objarena_agent import ray_adapter, ray_keepers, ray_sites, ray_store
ray_adapter._ray.ObjectRef = type("ObjectRef", (), {{}})
"""


def run(directory, program):
    return walking.run(directory, LOADING + textwrap.dedent(program))


def test_a_chain_of_tasks_has_two_sites_however_long_it_is(tmp_path):
    program = """
        def site(line, *taken):
            call = ray_sites.Call("task", "step", True, ray_sites.digests(taken))
            frames = (ray_sites.Frame("job.py", "main", line),)
            return ray_sites.as_recorded(ray_sites.encode(ray_sites.RaySite(frames, True, call)))
        chain = [site(1)]
        for _ in range(100): chain.append(site(1, chain[-1]))
        show([len(set(chain)), site(1, site(2)) != site(1, site(3))])
        """
    assert run(tmp_path, program) == [2, True]


def test_an_object_may_be_read_during_a_collection_in_a_search(tmp_path):
    # As by a finalizer, or by another thread while a finalizer waits.
    program = """
        import gc
        class Buffer(bytearray): size = 1
        keepers, buffers = ray_keepers.RayKeepers(), [Buffer(1) for _ in range(4000)]
        def read(*_):
            buffers.append(Buffer(1))
            keepers.fetched("site", buffers[-1])
        for each in buffers: keepers.fetched("site", each)
        gc.collect()
        gc.callbacks.append(read)
        found = keepers.find()
        gc.callbacks.clear()
        show([found["site"]["path"], len(buffers) > 4000])
        """
    assert run(tmp_path, program) == ["job.buffers", True]


def test_an_exception_that_refuses_changes_passes(tmp_path):
    program = """
        import dataclasses, traceback
        @dataclasses.dataclass(frozen=True)
        class Refusal(Exception): pass
        class Worker:
            def put(self): raise Refusal
        ray_adapter._before(Worker, "put", lambda _: None)
        try:
            Worker().put()
        except Refusal as error:
            show([each.name for each in traceback.extract_tb(error.__traceback__)])
        """
    assert run(tmp_path, program) == ["<module>", "put"]


def test_a_call_needs_no_caller_in_python(tmp_path):
    program = """
        import _thread, queue
        results = queue.SimpleQueue()
        class Worker:
            def get(self): results.put("called")
        sys.unraisablehook = lambda fault: results.put(repr(fault.exc_value))
        ray_adapter._before(Worker, "get", lambda _: ray_adapter._GET)
        _thread.start_new_thread(Worker().get, ())
        show(results.get())
        """
    assert run(tmp_path, program) == "called"


def test_the_first_jobs_of_two_clusters_keep_their_notes_apart(tmp_path):
    program = """
        from unittest import mock
        def notes_in(session):
            worker = ray_adapter._ray.global_worker = mock.Mock()
            worker.core_worker.get_current_job_id().binary.return_value = b"\\1\\0\\0\\0"
            worker.node.session_name = session
            return ray_store._notes_name()
        show(len({notes_in(each) for each in ("session_1", "session_2", "session_1")}))
        """
    assert run(tmp_path, program) == 2
