# SPDX-License-Identifier: GPL-2.0
"""The queue. The driver uses one on its own node, and one on the other."""

import asyncio
import contextlib
import inspect
import itertools
import pickle
import subprocess
import unittest.mock

import numpy
import pytest
import ray
import ray.util.queue
from ray.util.queue import Empty, Full
from two_nodes import BUDGET, PATIENCE, MiB, eventually, pattern, tagged

import objarena
from objarena.ray import Queue, _local_port, _places, _remote_port, arena


@pytest.fixture
def new_queue():
    with contextlib.ExitStack() as stack:

        def create(node, *arguments, **options):
            queue = Queue(*arguments, node_id=node.id, **options)
            stack.callback(queue.shutdown)
            return queue

        yield create


def another(queue):
    """The same queue, as a second consumer has it."""
    return pickle.loads(pickle.dumps(queue))


def test_it_has_the_methods_of_rays_queue():
    def parameters(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    for name, method in inspect.getmembers(ray.util.queue.Queue, inspect.isfunction):
        if name != "__init__":
            assert parameters(getattr(Queue, name)) == parameters(method), name


def test_items_keep_their_order_up_to_maxsize(node, new_queue):
    queue = new_queue(node, 2)
    assert queue.empty()
    queue.put("first")
    queue.put_nowait(None)
    assert (len(queue), queue.full()) == (2, True)
    for refused in (lambda: queue.put_nowait(3), lambda: queue.put(3, timeout=0.05)):
        with pytest.raises(Full):
            refused()
    assert [queue.get(), queue.get_nowait()] == ["first", None]
    for refused in (queue.get_nowait, lambda: queue.get(timeout=0.05)):
        with pytest.raises(Empty):
            refused()


def test_a_batch_moves_whole_or_not_at_all(node, new_queue):
    queue = new_queue(node, 4, max_bytes=MiB)
    for too_much in (range(5), [pattern(MiB // 2)] * 2):
        with pytest.raises(Full):
            queue.put_nowait_batch(too_much)
    queue.put_nowait_batch(iter("abc"))
    with pytest.raises(Empty):
        queue.get_nowait_batch(4)
    assert [queue.get_nowait_batch(count) for count in (0, 2, 1)] == [[], ["a", "b"], ["c"]]


def test_a_producer_waits_at_the_bound_in_bytes(near, node, new_queue):
    queue = new_queue(near, max_bytes=MiB)

    def produce():
        for number in range(8):
            queue.put(pattern(300_000, start=number))

    producer = node.start(produce)
    eventually(lambda: queue.qsize() == 3)
    assert not ray.wait([producer], timeout=0.5)[0]
    for number in range(8):
        assert queue.info().bytes <= MiB
        batch = queue.get(timeout=PATIENCE)
        assert numpy.array_equal(batch, pattern(300_000, start=number))
        assert batch.flags.writeable
    ray.get(producer)


def test_a_waiting_task_gives_the_nodes_only_cpu_to_the_other_side(near, new_queue):
    queue, started = new_queue(near, 1), new_queue(near)

    def consume():
        started.put(None)
        return queue.get(timeout=PATIENCE)

    def produce():
        started.put(None)
        for item in "bc":
            queue.put(item, timeout=PATIENCE)

    consumer = near.start(consume)
    started.get(timeout=PATIENCE)
    near.run(lambda: queue.put("a"))
    assert ray.get(consumer) == "a"

    producer = near.start(produce)
    started.get(timeout=PATIENCE)
    assert near.run(lambda: [queue.get(timeout=PATIENCE) for _ in "bc"]) == ["b", "c"]
    ray.get(producer)


def test_within_a_node_nothing_is_copied_and_no_actor_is_called(near, new_queue):
    queue = new_queue(near)
    batch = arena().zeros(MiB, "u1")
    with unittest.mock.patch.object(_places.Link, "start") as start:
        queue.put({"batch": batch})
        batch[-1] = 7
        assert (queue.qsize(), queue.get()["batch"][-1]) == (1, 7)
    start.assert_not_called()


def test_a_sparse_view_crosses_nodes_as_its_elements(far, new_queue):
    queue = new_queue(far)
    queue.put(arena().copy(pattern(MiB))[::1024])
    assert queue.info().bytes < 2048
    assert numpy.array_equal(queue.get(), pattern(MiB)[::1024])


def test_a_tensor_crosses_nodes_twice_and_arrives_in_the_arena(far, new_queue):
    import torch

    queue = new_queue(far)
    sent = torch.arange(12, dtype=torch.bfloat16).reshape(3, 4).T
    queue.put({"tensor": sent})
    received = queue.get()["tensor"]
    assert received in arena()
    assert torch.equal(received.add_(1), sent + 1)


def test_an_item_from_another_node_has_its_producers_line_and_tag(near, far, new_queue):
    queue = new_queue(near)

    def produce():
        with objarena.tag("sent"):
            queue.put(pattern(MiB))

    far.run(produce)
    (site,) = tagged(near.arena(), "sent")
    assert (site["file"], site["line"]) == (__file__, produce.__code__.co_firstlineno + 2)


def test_an_item_that_has_crossed_nodes_is_held_on_neither(far, new_queue):
    queue = new_queue(far)
    with objarena.tag("passed"):
        queue.put(pattern(MiB))
        queue.put_nowait_batch([pattern(MiB)])
        assert queue.get()[-1] == queue.get_nowait_batch(1)[0][-1]
    eventually(lambda: not tagged(objarena.ray.stat(timeout=None), "passed"))


def test_items_stay_in_the_queue_when_the_consumers_arena_is_full(far, new_queue):
    queue = new_queue(far, max_bytes=BUDGET)
    queue.put_nowait_batch(["small", pattern(2 * MiB), "last"])
    hoard = arena().empty(BUDGET - 3 * MiB // 2, "u1")
    with pytest.raises(objarena.ArenaFull):
        another(queue).get_nowait_batch(2)
    assert queue.get_nowait() == "small"
    with pytest.raises(objarena.ArenaFull):
        another(queue).get()
    del hoard
    assert far.run(lambda: int(queue.get_nowait()[-1])) == pattern(2 * MiB)[-1]
    assert queue.get_nowait() == "last"


def test_a_coroutine_waits_for_room_without_stopping_its_loop(far, new_queue):
    queue = new_queue(far)
    queue.put(pattern(2 * MiB))
    hoard = [arena().empty(BUDGET - 3 * MiB // 2, "u1")]

    async def make_room_meanwhile():
        with pytest.raises(objarena.ArenaFull):
            await queue.get_async(timeout=0.1)
        getting = asyncio.create_task(queue.get_async())
        while queue.qsize() and not getting.done():
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.5)
        hoard.clear()
        return await getting

    command = ["arenactl", "set", f"id:{arena().id}", "--when-full"]
    subprocess.run([*command, "wait", "--wait-timeout", "60s"], check=True)
    try:
        assert numpy.array_equal(asyncio.run(make_room_meanwhile()), pattern(2 * MiB))
    finally:
        subprocess.run([*command, "fail", "--wait-timeout", "none"], check=True)


def test_a_batch_that_another_consumer_breaks_into_stays_in_order(near, new_queue):
    queue = new_queue(near)
    queue.put_nowait_batch("abc")

    # As if a fourth item had been there, and gone to another consumer.
    stale = objarena.QueueInfo(4, *[0] * 8, False, False)
    with (
        unittest.mock.patch.object(_local_port.LocalPort, "info", return_value=stale),
        pytest.raises(Empty),
    ):
        another(queue).get_nowait_batch(4)
    assert queue.get_nowait_batch(3) == ["a", "b", "c"]


class Unloadable:
    def __reduce__(self):
        return pickle.loads, (b"",)


def test_an_item_that_cannot_be_unpickled_takes_no_other_with_it(node, new_queue):
    queue = new_queue(node)
    queue.put_nowait_batch(["a", Unloadable(), "b", Unloadable()])
    queue.end()
    with pytest.raises(EOFError, match="out of input"):
        another(queue).get_nowait_batch(3)
    assert queue.get_nowait_batch(2) == ["a", "b"]
    with pytest.raises(EOFError, match="out of input"):
        list(queue)
    assert list(queue) == []


@pytest.mark.parametrize("answers", [0, 1], ids=["copying", "confirming"])
def test_an_interrupted_get_from_another_node_leaves_its_item_first(far, new_queue, answers):
    queue, finish, calls = new_queue(far), _places.Link.finish, itertools.count()
    queue.put_nowait_batch("ab")

    def finish_and_interrupt(link, call):
        result = finish(link, call)
        if next(calls) == answers:
            raise KeyboardInterrupt
        return result

    with (
        unittest.mock.patch.object(_places.Link, "finish", finish_and_interrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        another(queue).get()
    assert queue.get_nowait_batch(2) == ["a", "b"]


def test_an_item_that_is_slow_to_cross_arrives_once(far, new_queue, monkeypatch):
    queue = new_queue(far)
    queue.put_nowait_batch("ab")
    copy_in, copies = _remote_port.RemotePort._copy_in_now, []

    def copy_in_until_it_is_back(port, message):
        if not copies:
            eventually(lambda: queue.qsize() == 2)
        copies.append(None)
        return copy_in(port, message)

    monkeypatch.setattr(_remote_port, "RESERVED_SECONDS", 0.1)
    monkeypatch.setattr(_remote_port.RemotePort, "_copy_in_now", copy_in_until_it_is_back)
    assert queue.get_nowait() == "a" and len(copies) > 1
    queue.end()
    assert list(queue) == ["b"]


def test_coroutines_wait_without_stopping_their_loop(node, new_queue):
    queue = new_queue(node, 1)

    async def exchange():
        with pytest.raises(Empty):
            await queue.get_async(timeout=0.05)
        consumers = asyncio.gather(queue.get_async(), queue.get_async())
        await asyncio.gather(*map(queue.put_async, range(3)))
        received = await consumers
        with pytest.raises(Full):
            await queue.put_async(3, timeout=0.05)
        return [*received, await queue.get_async(block=False)]

    assert sorted(asyncio.run(exchange())) == [0, 1, 2]


def test_a_cancelled_get_loses_nothing(node, new_queue):
    queue = new_queue(node)

    async def cancel_get():
        getting = asyncio.create_task(another(queue).get_async())
        await asyncio.sleep(0)
        return [] if getting.cancel() else [getting.result()]

    assert asyncio.run(cancel_get()) == []
    queue.put_nowait_batch("ab")
    received = asyncio.run(cancel_get())
    queue.end()
    assert received + list(queue) == ["a", "b"]


def test_the_end_wakes_a_consumer_after_the_last_item(near, node, new_queue):
    queue = new_queue(near)
    queue.put(1)
    consumer = node.start(list, queue)
    eventually(queue.empty)
    queue.end()
    assert ray.get(consumer, timeout=PATIENCE) == [1]
    with pytest.raises(BrokenPipeError):
        queue.put(2)


def test_shutdown_frees_the_items_and_refuses_later_users(near, node, new_queue):
    queue = new_queue(node, name="doomed")
    with objarena.tag("doomed"):
        queue.put(pattern(MiB))
    queue.shutdown()
    ledger = node.arena()
    assert not tagged(ledger, "doomed")
    assert queue.name not in [other["name"] for other in ledger["queues"]]
    assert queue.empty()
    with pytest.raises(EOFError, match="shut down"):
        near.run(queue.get)
    with pytest.raises(BrokenPipeError, match="shut down"):
        queue.put(1)


def test_bad_arguments_are_refused(near, new_queue):
    queue = new_queue(near)
    for refused, words in [
        (lambda: Queue(max_bytes="much"), "much"),
        (lambda: Queue(name="a/b"), "name"),
        (lambda: Queue(node_id="nowhere"), "no live node"),
        (lambda: queue.get(timeout=-1), "negative"),
        (lambda: queue.get_nowait_batch(-1), "negative"),
    ]:
        with pytest.raises(ValueError, match=words):
            refused()
