# SPDX-License-Identifier: GPL-2.0
"""A walk is bounded, and the program cannot tell that there was one."""

from walking import keeper_of, run, summary


def test_runs_none_of_the_programs_code(tmp_path, python):
    program = """
        import collections, os, queue, types
        armed = False
        def trap(name, base):
            def method(*arguments):
                if armed: os.write(2, name.encode() + b" was called\\n")
                return getattr(base, name)(*arguments)
            return method
        def trapped(base, meta=type):
            names = "getattribute len iter eq hash repr str bool getitem contains instancecheck"
            members = {f"__{n}__": trap(f"__{n}__", base) for n in names.split()}
            members |= {n: trap(n, base) for n in ("keys", "values", "items", "qsize")}
            members |= {n: property(trap(n, base)) for n in ("__class__", "__dict__", "maxlen")}
            if base is not type: members["__hash__"] = lambda self: armed and trap("hash", 0)() or 1
            del members["__bool__"]
            return meta("Sly", (base,), members)
        Meta = trapped(type)
        Object, List, Dict, Deque, Queue, Module = (
            trapped(base, Meta) for base in
            (object, list, dict, collections.deque, queue.Queue, types.ModuleType))
        sys.modules["sly"] = Module("sly")
        holder = Object()
        holder.kept = Dict({Object(): List(Deque([new(), Object(), Queue()]) for _ in range(200))})
        armed = True
        found = keeper()
        armed = False
        show(found)
        """
    assert run(tmp_path, program, python)["items"] == 200


def test_keeps_no_object_alive_and_changes_no_variable(tmp_path, python):
    program = """
        import gc, weakref
        gc.disable()
        class Batch: pass
        def train():
            batch = Batch(); batch.parts = [new() for _ in range(40)]
            alive, count = weakref.ref(batch), sys.getrefcount(batch.parts)
            path = keeper()["path"]
            same = count == sys.getrefcount(batch.parts)
            del batch
            return path, same, alive() is None
        def tracer(frame, event, argument):
            return tracer if frame.f_code.co_name == "traced" else None
        def traced():
            value = 7
            sys.setprofile(lambda *_: None); keeper(); sys.setprofile(None)
            return value
        plain = traced()
        _blocks.clear()
        result = train()
        sys.settrace(tracer)
        show([*result, plain, traced(), gc.isenabled(), sys.getswitchinterval()])
        """
    assert run(tmp_path, program, python) == ["Batch.parts", True, True, 7, 7, False, 0.005]


def test_a_large_container_hides_no_other_when_time_is_up(tmp_path):
    program = """
        healthy = [[n] for n in range(500_000)]
        leak = [(new() if n % 50 == 0 else n,) for n in range(100_000)]
        show(keeper(0))
        """
    keeper = run(tmp_path, program)
    assert summary(keeper) == ("job.leak", "list", 100_000, None)
    assert keeper["share"] > 0.8


def test_a_large_cache_is_read_in_part(tmp_path):
    program = """
        import functools
        @functools.lru_cache(maxsize=500_000)
        def load(n): return [new() if n % 100 == 0 else n]
        for n in range(200_000): load(n)
        show(keeper(0))
        """
    assert summary(run(tmp_path, program)) == ("job.load", "lru_cache", 200_000, 500_000)


def test_stops_when_time_is_up(tmp_path):
    program = """
        chain = [new() for _ in range(40)]
        for _ in range(100_000): chain = [chain]
        show([keeper(0), keeper()["items"]])
        """
    assert run(tmp_path, program) == [None, 40]


def test_memory_does_not_grow_with_the_graph(tmp_path):
    program = """
        def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        shared = [[] for _ in range(1_500_000)]
        again = shared[:]
        new(address=4096)
        with open("/proc/self/clear_refs", "w") as file: file.write("5")  # Resets the peak.
        before = peak()
        keeper()
        show(peak() - before)
        """
    assert run(tmp_path, program) < 32 << 10


def test_cycles_end(tmp_path):
    program = """
        class Node: pass
        a = Node(); a.next = Node(); a.next.next = a; a.next.kept = [new(), new(address=4096)]
        a.next.kept.append(a.next.kept)
        """
    assert keeper_of(tmp_path, program)["path"] == "Node.kept"


def test_other_threads_may_change_everything_meanwhile(tmp_path):
    program = """
        import threading
        table, stop = {n: new() for n in range(5000)}, False
        def churn():
            while not stop:
                table["extra"] = 1; del table["extra"]
        threading.Thread(target=churn).start()
        found = [keeper(0.02) for _ in range(10)]
        stop = True
        show(list({each["path"] for each in found}))
        """
    assert run(tmp_path, program) == ["job.table"]


def test_a_child_forked_beside_searches_has_the_programs_settings(tmp_path):
    program = """
        import gc, os, threading, warnings
        kept, stop = [new()], False
        def search():
            while not stop: keeper()
        threading.Thread(target=search).start()
        keeper()
        warnings.simplefilter("ignore", DeprecationWarning)
        if os.fork() == 0:
            show([gc.isenabled(), sys.getswitchinterval(), keeper()["path"]])
        else:
            stop = True; os.wait()
        """
    assert run(tmp_path, program) == [True, 0.005, "job.kept"]


def test_gives_no_object_a_dict_and_no_frame_an_object(tmp_path, python):
    program = """
        import gc
        class Env:
            def __init__(self): self.history = [new() for _ in range(40)]
        def episodes():
            env = Env()
            yield
        def count():
            return len(gc.get_objects())
        gc.disable()
        source = episodes(); next(source)
        wanted = blocks()
        before = count()
        path = calls.keepers(wanted, True, 60)[0][1]["path"]
        show([path, count() - before])
        """
    assert run(tmp_path, program, python) == ["Env.history", 0]


def test_needs_little_of_a_threads_stack(tmp_path, python):
    program = """
        import threading
        chain = [new() for _ in range(40)]
        for _ in range(100_000): chain = [chain]
        found = []
        threading.stack_size(1 << 15 if sys.version_info < (3, 14) else 1 << 17)
        thread = threading.Thread(target=lambda: found.append(keeper()))
        thread.start(); thread.join()
        show(found[0]["items"])
        """
    assert run(tmp_path, program, python) == 40


def test_a_deep_recursion_is_read_from_its_outermost_frames(tmp_path, python):
    program = """
        class Model:
            def __init__(self, depth, log):
                self.found = Model(depth - 1, log).found if depth > 49_990 else descend(depth, log)
        def descend(depth, passed):
            return descend(depth - 1, passed) if depth else keeper()
        def main():
            history = [new() for _ in range(40)]
            return Model(50_000, history).found
        sys.setrecursionlimit(60_000)
        show(main()["path"])
        """
    assert run(tmp_path, program, python) == "history in main()"


def test_lists_the_instances_of_a_type(tmp_path):
    program = """
        class Reference: pass
        once, twice = [Reference() for _ in range(1000)], Reference()
        again = {"twice": twice}
        found = calls.instances(Reference)
        show(sorted(map(id, found)) == sorted(map(id, [*once, twice])))
        """
    assert run(tmp_path, program) is True


def test_leaves_alone_what_its_type_hides_from_the_collector(tmp_path, python):
    # A compiled type does that while an object is half made, or half destroyed.
    program = """
        from ctypes import c_char_p, c_int, c_uint, c_void_p, py_object, pythonapi
        class Slot(ctypes.Structure): _fields_ = [("number", c_int), ("function", c_void_p)]
        class Spec(ctypes.Structure):
            _fields_ = [("name", c_char_p), ("size", c_int), ("item_size", c_int),
                        ("flags", c_uint), ("slots", ctypes.POINTER(Slot))]
        TRAVERSE, HAS_GC = 71, 1 << 14
        slots = (Slot * 2)(Slot(TRAVERSE, ctypes.cast(ctypes.CDLL(None).abort, c_void_p)))
        spec = Spec(b"job.Unfinished", 0, 0, HAS_GC, slots)
        pythonapi.PyType_FromSpec.restype = pythonapi._PyObject_GC_New.restype = py_object
        Unfinished = pythonapi.PyType_FromSpec(ctypes.byref(spec))
        unfinished = pythonapi._PyObject_GC_New(py_object(Unfinished))
        kept = [new() for _ in range(40)]
        show([keeper()["path"], len(calls.instances(Unfinished))])
        """
    assert run(tmp_path, program, python) == ["job.kept", 0]


def test_reads_the_containers_that_the_collector_has_no_need_to(tmp_path, python):
    program = """
        import gc, time
        kept = [({"frame": new()}, (new(),), time.struct_time([new()] * 9)) for _ in range(40)]
        gc.collect()
        """
    keeper = keeper_of(tmp_path, program, python)
    assert (keeper["path"], keeper["share"]) == ("job.kept", 1)


def test_a_finalizer_that_outlives_the_modules_gets_no_search(tmp_path, python):
    program = """
        import os
        class Last:
            def __del__(self, search=calls.keepers, blocks=[(4096, 1, 1, 1)], write=os.write):
                write(1, b"%r" % search(blocks, True))
        os.register_at_fork(before=Last().__eq__)
        """
    assert run(tmp_path, program, python) == []
