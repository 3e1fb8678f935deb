# SPDX-License-Identifier: GPL-2.0
"""Tensors that multiprocessing cannot send, or that nobody receives."""

import concurrent.futures
import multiprocessing.pool
import os
import threading

import pytest
import torch
from torch_support import PATIENCE, MiB, fork, in_child, large_blocks, tickets, wait_until

import objarena


def fits():
    return torch.empty(MiB, dtype=torch.uint8)


def too_large():
    return torch.empty(65 * MiB, dtype=torch.uint8)


def ends_too_large():
    return [fits(), too_large()]


def not_a_leaf():
    return torch.ones(1, requires_grad=True) * 2


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (ends_too_large, objarena.ArenaFull, "budget"),
        (lambda: [fits(), threading.Lock()], TypeError, "cannot pickle"),
        (not_a_leaf, RuntimeError, "non-leaf"),
    ],
    ids=["full", "lock", "graph"],
)
def test_a_queues_receiver_gets_the_error_in_the_items_place(installed, make, error, words):
    queue = fork.Queue(3)

    def send_and_exit():
        for item in "before", make(), "after":
            queue.put(item)

    in_child(send_and_exit)
    assert queue.get_nowait() == "before"
    with pytest.raises(error, match=words):
        queue.get_nowait()
    assert (queue.get_nowait(), queue.qsize(), tickets(installed)) == ("after", 0, 0)


def test_a_queue_still_drops_a_bad_item_that_has_no_tensor(installed):
    queue = fork.Queue()
    in_child(lambda: (queue.put(threading.Lock()), queue.put("next"), wait_until(queue._poll)))
    assert queue.get_nowait() == "next"


def test_a_pipe_and_a_simple_queue_raise_in_the_sender_and_keep_no_ticket(installed):
    (reader, writer), queue = fork.Pipe(), fork.SimpleQueue()
    for send in writer.send, queue.put:
        with pytest.raises(objarena.ArenaFull):
            send(ends_too_large())
    assert not reader.poll() and queue.empty() and tickets(installed) == 0


def test_a_pool_and_an_executor_give_the_error_to_the_caller(installed):
    with fork.Pool(1) as pool:
        with pytest.raises(objarena.ArenaFull):
            pool.apply_async(len, [ends_too_large()]).get(PATIENCE)
        with pytest.raises(multiprocessing.pool.MaybeEncodingError, match="ArenaFull"):
            pool.apply_async(list_that_ends_too_large).get(PATIENCE)
        assert tickets(installed) == 0
    with concurrent.futures.ProcessPoolExecutor(1, fork) as executor:
        for call in (len, ends_too_large()), (ends_too_large,):
            with pytest.raises(objarena.ArenaFull):
                executor.submit(*call).result(PATIENCE)
        assert executor.submit(len, fits()).result(PATIENCE) == MiB
        assert tickets(installed) == 0


class Quiet(list):
    """A pool's error has the text of the result, which is slow to make for large tensors."""

    def __repr__(self):
        return "tensors"


def list_that_ends_too_large():
    return Quiet(ends_too_large())


class Unloadable:
    def __reduce__(self):
        return int, ("no number",)


def test_a_message_that_cannot_be_unpickled_leaves_no_ticket(installed):
    reader, writer = fork.Pipe()
    writer.send([Unloadable(), fits()])
    with pytest.raises(ValueError, match="no number"):
        reader.recv()
    assert tickets(installed) == 0


@pytest.mark.parametrize("kind", ["Queue", "SimpleQueue"])
def test_what_nobody_received_ends_with_the_queue(installed, kind):
    descriptors = len(os.listdir("/proc/self/fd"))
    queues = [getattr(fork, kind)()]
    in_child(lambda: [queues[0].put(fits()) for _ in range(3)])
    assert tickets(installed) == 3
    queues.clear()
    assert tickets(installed) == 0
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_what_was_sent_stays_for_as_long_as_any_process_can_receive_it(installed):
    dropped, queues = fork.Event(), [fork.SimpleQueue()]
    queues[0].put(torch.full((4,), 5))
    queues[0].put(torch.empty(4 * MiB, dtype=torch.uint8))
    _taken = installed.allocate(58 * MiB)

    def receive_one():
        assert dropped.wait(PATIENCE) and queues[0].get().tolist() == [5] * 4

    receiver = fork.Process(target=receive_one)
    receiver.start()
    queues.clear()
    dropped.set()
    receiver.join()
    assert receiver.exitcode == 0

    _in_the_room_of_the_other = torch.empty(3 * MiB, dtype=torch.uint8).share_memory_()
    assert large_blocks(installed) == 61
