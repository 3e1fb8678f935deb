# SPDX-License-Identifier: LGPL-2.1-or-later
"""Asks a node's raylet for its references. This is a private interface of Ray's."""

import importlib
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from . import grpc_call

# The bytes of an object's id: its task's own, its task's actor's, its job's, and its number.
_TASK, _ACTOR, _JOB, _INDEX = slice(0, 8), slice(8, 20), slice(20, 24), slice(24, 28)
_FIRST_PUT_INDEX = 100_000_000


class Reference(NamedTuple):
    """What one process knows of one object."""

    object_id: bytes
    pid: int
    process: str  # "driver", "worker" or "actor"
    site: str
    size: int  # Negative if unknown.
    put: bool  # Made by ray.put or as an argument, and so not a result.
    owned: bool
    unfinished: bool  # The task that is to make it.
    variables: int
    tasks: int
    nested: bool
    mapped: bool


class Listing(NamedTuple):
    references: list[Reference]
    capacity: int
    used: int


def _import_messages(ray_directory: str, name: str) -> Any:
    """Leaves out ray/__init__.py, which would load all of Ray."""
    package = sys.modules.setdefault("ray", ModuleType("ray"))
    package.__path__ = [ray_directory]
    return importlib.import_module(f"ray.core.generated.{name}_pb2")


class Raylet:
    def __init__(
        self, ray_directory: str, address: tuple[str, int], metadata: Mapping[str, str], job: bytes
    ) -> None:
        self._address, self._metadata, self._job = address, metadata, job
        self._messages = _import_messages(ray_directory, "node_manager")
        self._common = _import_messages(ray_directory, "common")

    def listing(self, timeout: float) -> Listing:
        """Unlike Ray's state API, this call has no limit on its rows."""
        request = self._messages.GetNodeStatsRequest(include_memory_info=True).SerializeToString()
        method = "/ray.rpc.NodeManagerService/GetNodeStats"
        data = grpc_call.call(self._address, method, request, self._metadata, timeout)
        reply = self._messages.GetNodeStatsReply.FromString(data)
        references = [row for each in reply.core_workers_stats for row in self._references(each)]
        store = reply.store_stats
        return Listing(references, store.object_store_bytes_avail, store.object_store_bytes_used)

    def _references(self, worker: Any) -> Iterator[Reference]:
        process = "actor" if worker.actor_id.strip(b"\xff") else "worker"
        if worker.worker_type == self._common.DRIVER:
            process = "driver"
        pid, over = worker.pid, (self._common.NIL, self._common.FINISHED, self._common.FAILED)
        for row in worker.object_refs:
            key, status = row.object_id, row.task_status
            put = int.from_bytes(key[_INDEX], "little") > _FIRST_PUT_INDEX
            is_handle = not put and not key[_TASK].strip(b"\xff") and key[_ACTOR].strip(b"\xff")
            if key[_JOB] != self._job or is_handle:
                continue
            yield Reference(
                object_id=key,
                pid=pid,
                process=process,
                site=row.call_site,
                size=row.object_size,
                put=put,
                owned=status != self._common.NIL,
                unfinished=status not in over,
                variables=row.local_ref_count,
                tasks=row.submitted_task_ref_count,
                nested=bool(row.contained_in_owned),
                mapped=row.pinned_in_memory,
            )
