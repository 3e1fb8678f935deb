# SPDX-License-Identifier: LGPL-2.1-or-later
"""The actor of a place. It keeps the arena and its queues alive, and serves other nodes."""

import asyncio
import concurrent.futures
import contextlib
import functools
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import objarena
from objarena._message import Outgoing
from objarena.ray import _adapter, _arenas, _places
from objarena.ray._copies import Copies
from objarena.ray._local_port import LocalPort
from objarena.ray._origin import Origin
from objarena.ray._places import Link, Place
from objarena.ray._reservations import Reservations
from objarena.ray._waits import LONGEST_PAUSE

# Each producer that waits for room takes a thread. Calls that wait must not keep others out.
_WAITING_PRODUCERS = 4096
_CONCURRENT_CALLS = 65536
_JOB_POLL_SECONDS = 3

_Result = TypeVar("_Result")


class Depot:
    """It passes messages on without unpickling them, and so needs none of the job's code."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._arena = _arenas.open_arena(place, label="objarena.ray depot")
        self._copies = Copies(place, self._arena)
        self._ports: dict[str, LocalPort] = {}
        self._reservations = Reservations()
        self._producers = concurrent.futures.ThreadPoolExecutor(_WAITING_PRODUCERS)
        actor = ray.get_runtime_context().current_actor
        threading.Thread(target=self._end_with_job, args=(actor,), daemon=True).start()

    def _end_with_job(self, actor: Any) -> None:
        """It is detached, or it would die with whichever task started it."""
        while True:
            time.sleep(_JOB_POLL_SECONDS)
            with contextlib.suppress(RayError):
                if _adapter.job_has_ended(self._place.job_id):
                    _adapter.delete_shared(self._place.job_id)
                    self._copies.delete_files()
                    ray.kill(actor, no_restart=True)

    async def ready(self) -> None:
        pass

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def control(self, command: Callable[..., _Result], options: dict[str, Any]) -> _Result:
        return await self._in_thread(functools.partial(command, self._arena, **options))

    async def export(self, ticket: bytes, reader: Place) -> Outgoing:
        return await self._copies.export(ticket, reader)

    async def release(self, ticket: bytes) -> None:
        await self._copies.release(ticket)

    async def copy(self, home: Place, ticket: bytes, origin: Origin) -> bytes:
        return await self._copies.copy(home, ticket, origin)

    async def drop(self, ticket: bytes) -> None:
        await self._copies.drop(ticket)

    async def drop_everywhere(self, ticket: bytes) -> None:
        await self._copies.drop_everywhere(ticket)

    async def create_queue(self, name: str, max_bytes: int | None, maxsize: int) -> None:
        with self._arena.queue(name, max_bytes, maxsize=maxsize):
            self._ports[name] = LocalPort(self._arena, name)

    async def queue_info(self, name: str) -> objarena.QueueInfo:
        return self._port(name).info()

    async def send(self, name: str, message: Outgoing, wait_ms: int, origin: Origin) -> None:
        await self._on_behalf(origin, self._port(name).send, message, wait_ms)

    async def send_batch(self, name: str, messages: list[Outgoing], origin: Origin) -> None:
        await self._on_behalf(origin, self._port(name).send_batch, messages)

    async def await_item(self, name: str, seconds: float) -> None:
        port = self._port(name)
        if port.info().ended and self._reservations.may_come_back(name):
            # The descriptor of an ended queue is always ready.
            await asyncio.sleep(min(seconds, LONGEST_PAUSE))
        else:
            await port.await_item(seconds)

    async def reserve(
        self, name: str, token: bytes, count: int, seconds: float
    ) -> tuple[bytes, list[Outgoing]]:
        messages = self._reservations.reserve(token, self._port(name), count, seconds)
        return self._reservations.depot_id, messages

    async def confirm(self, token: bytes, depot_id: bytes) -> bool:
        return self._reservations.confirm(token, depot_id)

    async def commit(self, token: bytes) -> None:
        self._reservations.commit(token)

    async def withdraw(self, token: bytes, seconds: float, unreadable: int | None) -> None:
        self._reservations.withdraw(token, seconds, unreadable)

    async def end_queue(self, name: str) -> None:
        self._port(name).end()

    async def shut_down_queue(self, name: str) -> None:
        self._reservations.discard(name)
        self._port(name).discard_all()
        self._ports.pop(name, None)

    def _port(self, name: str) -> LocalPort:
        """After a restart, this finds the queues that others have kept alive."""
        port = self._ports.get(name)
        if port is None:
            port = LocalPort(self._arena, name)
            if not port.info().ended:
                self._ports[name] = port
        return port

    async def _in_thread(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._producers, work)

    async def _on_behalf(self, origin: Origin, send: Callable[..., None], *arguments: Any) -> None:
        def work() -> None:
            with origin.applied():
                send(*arguments)

        await self._in_thread(work)


def start(place: Place) -> Link:
    """Returns when the place has a depot."""
    actor_class: Any = ray.remote(Depot)
    actor = actor_class.options(
        name=place.depot_name,
        namespace=_places.NAMESPACE,
        get_if_exists=True,
        lifetime="detached",
        scheduling_strategy=NodeAffinitySchedulingStrategy(place.node_id, soft=False),
        num_cpus=0,
        max_restarts=-1,
        max_concurrency=_CONCURRENT_CALLS,
        enable_task_events=False,
    ).remote(place)
    link = Link(place, actor)
    link.insist("ready")
    return link
