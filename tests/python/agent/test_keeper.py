# SPDX-License-Identifier: GPL-2.0
"""Which keeper a walk names."""

import pytest
from walking import keeper_of, run, summary

PLACES = {
    "attribute": (
        """
        class Env:
            def __init__(self): self.history = [new() for _ in range(4100)]
        env = Env()
        """,
        ("Env.history", "list", 4100, None),
    ),
    "attribute_after_vars": (
        """
        class Env: pass
        env = Env(); vars(env)["seen"] = {new(bytes([n]) * 9) for n in range(50)}
        """,
        ("Env.seen", "set", 50, None),
    ),
    "slot": (
        """
        class Env: __slots__ = ("unset", "log")
        env = Env(); env.log = [new() for _ in range(9)]
        """,
        ("Env.log", "list", 9, None),
    ),
    "class_attribute": (
        "class Env: everyone = [new() for _ in range(40)]",
        ("Env.everyone", "list", 40, None),
    ),
    "global": ("cache = {n: new() for n in range(300)}", ("job.cache", "dict", 300, None)),
    "keys": (
        "seen = {new(str(n) * 9): 1 for n in range(300)}",
        ("job.seen", "dict", 300, None),
    ),
    "library_global": (
        "json.decoder.kept = [new() for _ in range(40)]",
        ("json.decoder.kept", "list", 40, None),
    ),
    "entry_of_a_dict": (
        "stats = {'reward': [], 'loss': [new() for _ in range(200)]}",
        ("job.stats['loss']", "list", 200, None),
    ),
    "closure": (
        """
        def make():
            seen = [new() for _ in range(40)]
            def log(): return seen
            return log
        log = make()
        """,
        ("seen in log()", "list", 40, None),
    ),
    "default_argument": (
        """
        def step(x, y=1, memo=[]): memo.append(new())
        for n in range(40): step(n)
        """,
        ("memo in step()", "list", 40, None),
    ),
    "local_of_another_thread": (
        """
        import threading
        ready = threading.Event()
        def collect():
            batches = [new() for _ in range(40)]
            ready.set(); threading.Event().wait()
        threading.Thread(target=collect, daemon=True).start(); ready.wait()
        """,
        ("batches in collect()", "list", 40, None),
    ),
    "local_of_a_generator": (
        """
        def episodes():
            frames = [new() for _ in range(40)]
            yield
        source = episodes(); next(source)
        """,
        ("frames in episodes()", "list", 40, None),
    ),
    "local_of_a_coroutine": (
        """
        import types
        async def serve():
            replies = [new() for _ in range(40)]
            await types.coroutine(lambda: (yield))()
        task = serve(); task.send(None)
        """,
        ("replies in serve()", "list", 40, None),
    ),
    "keyword_default": (
        """
        def step(x, *, memo=[]): memo.append(new())
        for n in range(40): step(n)
        """,
        ("memo in step()", "list", 40, None),
    ),
    "attribute_of_a_list": (
        """
        class Batch(list): pass
        batch = Batch(range(5000)); batch.extra = [new() for _ in range(40)]
        """,
        ("Batch.extra", "list", 40, None),
    ),
    "class_with_the_name_of_a_compiled_one": (
        """
        odd = type("numpy.ndarray", (), {})(); odd.log = [new() for _ in range(40)]
        """,
        ("ndarray.log", "list", 40, None),
    ),
    "key_with_quotes": (
        """stats = {'é "a\\'': [new() for _ in range(200)]}""",
        ("""job.stats['é "a\\'']""", "list", 200, None),
    ),
    "field_of_a_named_tuple": (
        """
        import collections
        state = collections.namedtuple("State", "step trace")(1, [new() for _ in range(40)])
        """,
        ("State.trace", "list", 40, None),
    ),
    "records_in_a_list": (
        "rows = [{'obs': [new(), new()], 'info': {'raw': new()}} for _ in range(500)]",
        ("job.rows", "list", 500, None),
    ),
    "alike_in_several_owners": (
        """
        class Env:
            def __init__(self): self.history = [new() for _ in range(100)]
        envs = [Env() for _ in range(4)]
        """,
        ("Env.history", "list", 400, None),
    ),
    "behind_a_large_registry": (
        """
        class Env: pass
        registry = {n: Env() for n in range(500)}
        registry[400].history = [new() for _ in range(50)]
        """,
        ("Env.history", "list", 50, None),
    ),
    "no_container": (
        """
        class Log: pass
        log = Log(); log.text = new("x" * 1000)
        """,
        ("Log.text", "str", 0, None),
    ),
    "own_buffer_of_a_list": (
        """
        import ctypes
        rewards = [0] * 5000
        new(address=ctypes.c_size_t.from_address(id(rewards) + 24).value, size=40000)
        """,
        ("job.rewards", "list", 5000, None),
    ),
    "deque": (
        """
        import collections
        recent = collections.deque(([new() for _ in range(40)] for _ in range(5)), maxlen=10)
        """,
        ("job.recent", "deque", 5, 10),
    ),
    "lru_cache": (
        """
        import functools
        @functools.lru_cache(maxsize=64)
        def load(n): return new()
        for n in range(40): load(n)
        """,
        ("job.load", "lru_cache", 40, 64),
    ),
    "unbounded_cache": (
        """
        import functools
        @functools.cache
        def load(n): return new()
        for n in range(40): load(n)
        """,
        ("job.load", "lru_cache", 40, None),
    ),
    "hand_written_buffer": (
        """
        class Replay:
            def __init__(self): self.capacity, self.items = 1000, []
            def add(self, x): self.items.append(x); del self.items[:-self.capacity]
        replay = Replay()
        for _ in range(40): replay.add(new())
        """,
        ("Replay.items", "list", 40, 1000),
    ),
    "capacity_of_something_else": (
        """
        class Replay:
            def __init__(self): self.capacity, self.log = 1000, []
            def add(self, x): self.log.append(x)
        replay = Replay()
        for _ in range(40): replay.add(new())
        """,
        ("Replay.log", "list", 40, None),
    ),
    "window_and_list_of_the_same": (
        """
        import collections
        window = collections.deque((new() for _ in range(60)), maxlen=60)
        everything = [new() for _ in range(40)] + list(window)
        """,
        ("job.everything", "list", 100, None),
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_names_the_keeper(tmp_path, python, place):
    program, expected = PLACES[place]
    assert summary(keeper_of(tmp_path, program, python)) == expected


@pytest.mark.parametrize(
    "make, kind, bound",
    [
        ("queue.Queue()", "queue.Queue", None),
        ("queue.LifoQueue(50)", "queue.Queue", 50),
        ("queue.SimpleQueue()", "queue.SimpleQueue", None),
        ("asyncio.Queue(50)", "asyncio.Queue", 50),
    ],
)
def test_a_queue_is_called_one(tmp_path, python, make, kind, bound):
    program = f"""
        import {make.partition(".")[0]}
        batches = {make}
        for _ in range(3): batches.put_nowait(None)
        for _ in range(2): batches.get_nowait()
        for _ in range(39): batches.put_nowait([new(), new()])
        """
    keeper = keeper_of(tmp_path, program, python)
    assert summary(keeper) == ("job.batches", kind, 40, bound)
    assert keeper["queue"]


def test_what_waits_to_enter_a_pipe_is_in_its_queue(tmp_path):
    program = """
        import multiprocessing
        batches = multiprocessing.Queue()
        batches.cancel_join_thread()
        for _ in range(40): batches.put(new(bytes(1 << 20)))
        """
    keeper = keeper_of(tmp_path, program)
    assert (keeper["path"], keeper["type"]) == ("job.batches", "multiprocessing.Queue")
    assert (keeper["queue"], keeper["bound"]) == (True, None)


def test_names_the_consumer_of_a_queue(tmp_path, python):
    program = """
        import queue, threading
        started, never = threading.Semaphore(0), threading.Event()
        def sample(out):
            for _ in range(40): out.put({"obs": new()}); {}.get(1)
            started.release(); never.wait()
        def learn(source):
            source.get(); started.release(); never.wait()
        batches = queue.Queue()
        for work in (sample, learn):
            threading.Thread(target=work, args=(batches,), daemon=True).start(); started.acquire()
        """
    assert keeper_of(tmp_path, program, python)["consumer"].startswith("learn (job.py:")


def test_prefers_the_container_that_grew(tmp_path):
    program = """
        class Env:
            def __init__(self): self.history = [new()]
        envs = [Env() for _ in range(50)]
        first = keeper()
        for n in range(50): envs[n].history.append(new())
        show([each["path"] for each in (first, keeper(), keeper())])
        """
    assert run(tmp_path, program) == ["job.envs", "Env.history", "Env.history"]


def test_a_keeper_of_few_of_the_blocks_is_not_named(tmp_path):
    program = """
        last = [new()]
        for n in range(1, 50): new(address=n * 4096)
        """
    assert keeper_of(tmp_path, program) is None
