# SPDX-License-Identifier: GPL-2.0
"""Workers, nodes and the job end. Each test leaves less of the cluster, so the order matters."""

import gc
import os
import signal
import time

import numpy
import pytest
import ray
from two_nodes import PATIENCE, MiB, eventually, pattern, tagged

import objarena
import objarena.ray
from objarena.ray import HandleReleased, NodeLost, Queue, _adapter, _places, _remote_port, get, put

pytestmark = pytest.mark.last


def test_an_actor_carries_its_name_and_what_it_put_outlives_it(near):
    @ray.remote(scheduling_strategy=near.strategy)
    class Sampler:
        async def produce(self, queue):
            await queue.put_async("last words")
            return put(pattern(MiB)), os.getpid()

    queue, sampler = Queue(), Sampler.remote()
    handle, pid = ray.get(sampler.produce.remote(queue))

    def labels():
        clients = objarena.stat(objarena.ray.arena())["arenas"][0]["clients"]
        return [client["label"] for client in clients if client["pid"] == pid and client["alive"]]

    assert labels() == ["Sampler"]
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not labels())
    with handle:
        assert numpy.array_equal(get(handle), pattern(MiB))
    assert queue.get_nowait() == "last words"


def test_a_depot_that_is_killed_comes_back_with_handles_queues_and_copies(near, far):
    def put_tagged(tag):
        with objarena.tag(tag):
            return put(pattern(MiB))

    exported, imported = put_tagged("exported"), far.run(put_tagged, "imported")
    far.run(lambda: len(get(exported)))
    get(imported)
    queue, killed = Queue(), near.depot_pid()
    queue.put("before")
    with put("weights") as handle:
        os.kill(killed, signal.SIGKILL)
        eventually(lambda: near.depot_pid() not in (None, killed))
        eventually(lambda: far.run(lambda: objarena.ray.stat(timeout=None)["complete"]))
        assert far.run(lambda: (get(handle), queue.get())) == ("weights", "before")

    exported.release()
    far.run(imported.release)
    assert (tagged(far.arena(), "exported"), tagged(near.arena(), "imported")) == ([], [])
    with pytest.raises(HandleReleased):
        get(imported)


@pytest.fixture(scope="module")
def put_on_far_node(far):
    """Both tests below ask for this, so that the worker is used before it is killed."""

    def make():
        with objarena.tag("stranded"):
            return put(pattern(MiB)), put("unread")

    return far.run(make)


def test_a_consumer_that_dies_in_a_get_from_another_node_takes_nothing(far, put_on_far_node):
    queue = Queue()

    def die_with_the_item():
        _remote_port.RESERVED_SECONDS = 1
        finish = _places.Link.finish

        def finish_and_die(link, call):
            if finish(link, call)[-1]:
                os.kill(os.getpid(), signal.SIGKILL)

        _places.Link.finish = finish_and_die
        queue.get()

    queue.put("for the next")
    with pytest.raises(ray.exceptions.WorkerCrashedError):
        far.run(die_with_the_item)
    assert queue.get(timeout=PATIENCE / 10) == "for the next"


def test_a_lost_node_is_an_error_and_its_copies_stay_until_released(cluster, far, put_on_far_node):
    copied, unread = put_on_far_node
    get(copied)
    queue = Queue(node_id=far.id)
    cluster.remove_node(*cluster.worker_nodes)

    for refused in (lambda: get(unread), lambda: queue.put(1), queue.get):
        with pytest.raises(NodeLost, match=far.id):
            refused()
    assert numpy.array_equal(get(copied), pattern(MiB))
    copied.release()
    assert not tagged(objarena.ray.stat(timeout=None), "stranded")


def test_the_arena_ends_with_its_job_and_the_next_job_gets_a_default_budget(cluster):
    put(pattern(MiB))
    arena_id = objarena.ray.arena().id
    ray.shutdown()
    with pytest.raises(RuntimeError, match="Ray is not running"):
        put(1)
    gc.collect()  # The tracebacks of earlier tests hold queues, and so this client.

    def clients():
        arenas = [arena for arena in objarena.stat()["arenas"] if arena["id"] == arena_id]
        return [each["label"] for arena in arenas for each in arena["clients"] if each["alive"]]

    deadline = time.monotonic() + PATIENCE / 10
    eventually(lambda: not clients() or time.monotonic() > deadline)
    assert clients() == []
    eventually(lambda: arena_id not in [arena["id"] for arena in objarena.stat()["arenas"]])

    ray.init(cluster.address)
    with objarena.ray._arenas.open_arena(_places.here()) as arena:
        budget = arena.info().budget_bytes
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    store = ray.cluster_resources()["object_store_memory"]
    assert _adapter.memory_before_kills() == int(0.95 * memory)
    assert 0 <= (0.95 * memory - store) / 2 - budget < MiB
