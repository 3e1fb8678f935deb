# SPDX-License-Identifier: LGPL-2.1-or-later
"""A queue between the tasks and actors of a job, bounded in bytes."""

import operator
import secrets
from collections.abc import Iterable, Iterator
from typing import Any

import ray

import objarena
from objarena import _values
from objarena._queue import QueueMethods
from objarena._values import Size, Time
from objarena.ray import _depot, _node
from objarena.ray._errors import EndOfStream
from objarena.ray._local_port import LocalPort
from objarena.ray._places import Place
from objarena.ray._remote_port import RemotePort


def _wait_ms(block: bool, timeout: Time | None) -> int:
    """Ray's queue refuses a negative timeout, which multiprocessing's takes for 0."""
    if block and timeout is not None and _values.seconds("timeout", timeout) < 0:
        raise ValueError(f"the timeout is {timeout}, which is negative (None waits for ever)")
    return _values.wait_ms(block, timeout)


def _start_place(node: _node.Node, node_id: str) -> Place:
    nodes: list[dict[str, Any]] = ray.nodes()
    if not any(other["NodeID"] == node_id and other["Alive"] for other in nodes):
        raise ValueError(f"no live node has the id {node_id!r} (ray.nodes() lists them)")
    place = node.place._replace(node_id=node_id)
    if place not in node.links:
        node.links[place] = _depot.start(place)
    return place


class Queue(QueueMethods):
    """A FIFO with the methods of `ray.util.queue.Queue`, in the arena of one node.

    That node is the caller's, or `node_id`: choose the consumer's. `max_bytes` is by default a
    quarter of the arena's budget, and a `maxsize` of 0 is no bound. `name` is for reports.
    """

    __module__ = "objarena.ray"

    _port: LocalPort | RemotePort | None = None

    def __init__(
        self,
        maxsize: int = 0,
        *,
        max_bytes: Size | None = None,
        name: str = "queue",
        node_id: str | None = None,
    ) -> None:
        _values.text("queue's name", name)
        bounds = _values.limit("max_bytes", max_bytes) or None, operator.index(maxsize)
        node = _node.current()
        self.maxsize = maxsize
        self.name = f"{name}-{secrets.token_hex(4)}"
        self._home = node.place if node_id is None else _start_place(node, node_id)
        node.links[self._home].call("create_queue", self.name, *bounds)
        self._open()  # so that it outlives a restart of the depot

    @property
    def node_id(self) -> str:
        return self._home.node_id

    def _open(self) -> LocalPort | RemotePort:
        node = _node.current()
        if self._port is None:
            if self._home == node.place:
                self._port = LocalPort(node.arena, self.name)
            else:
                self._port = RemotePort(node.arena, self.name, node.links[self._home])
        return self._port

    def put(self, item: object, block: bool = True, timeout: Time | None = None) -> None:
        """Adds an item. Raises `Full` if no room comes in time."""
        port, wait_ms = self._open(), _wait_ms(block, timeout)
        if wait_ms and isinstance(port, LocalPort) and (depot := _node.depot_if_task()):
            port.send_from_task(port.dump(item), wait_ms, depot)
        else:
            port.send(port.dump(item), wait_ms)

    async def put_async(
        self, item: object, block: bool = True, timeout: Time | None = None
    ) -> None:
        port = self._open()
        await port.send_async(port.dump(item), _wait_ms(block, timeout))

    def put_nowait(self, item: object) -> None:
        self.put(item, block=False)

    def put_nowait_batch(self, items: Iterable[object]) -> None:
        """Adds the items in order. Raises `Full` if they do not all fit."""
        port = self._open()
        port.send_batch([port.dump(item) for item in items])

    def get(self, block: bool = True, timeout: Time | None = None) -> Any:
        """Takes the oldest item. Raises `Empty`, or `EOFError` once the stream has ended."""
        port, wait_ms = self._open(), _wait_ms(block, timeout)
        if isinstance(port, LocalPort) and (depot := _node.depot_if_task()):
            return port.get_from_task(wait_ms, depot)
        return port.get(wait_ms)

    def __iter__(self) -> Iterator[Any]:
        """Yields items until the stream has ended and the queue is empty."""
        try:
            while True:
                yield self.get()
        except EndOfStream:
            return

    async def get_async(self, block: bool = True, timeout: Time | None = None) -> Any:
        return await self._open().get_async(_wait_ms(block, timeout))

    def get_nowait(self) -> Any:
        return self.get(block=False)

    def get_nowait_batch(self, num_items: int) -> list[Any]:
        """Takes the oldest items. Raises `Empty` if there are fewer."""
        if operator.index(num_items) < 0:
            raise ValueError(f"num_items is {num_items}, which is negative")
        return self._open().get_batch(num_items) if num_items else []

    def info(self) -> objarena.QueueInfo:
        return self._open().info()

    def size(self) -> int:
        return self.qsize()

    __len__ = size

    def end(self) -> None:
        """Ends the stream: `put` raises `BrokenPipeError`, and what is queued can be taken."""
        self._open().end()

    def shutdown(self, force: bool = False, grace_period_s: float = 5) -> None:
        """Ends the stream and frees what is queued. The arguments are Ray's, and not needed."""
        self._port = None
        _node.current().links[self._home].call("shut_down_queue", self.name)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_port": None}

    def __repr__(self) -> str:
        return f"<objarena.ray.Queue {self.name!r} on node {self.node_id[:8]}>"
