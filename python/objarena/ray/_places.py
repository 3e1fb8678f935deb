# SPDX-License-Identifier: LGPL-2.1-or-later
"""A place is one job on one node. Each has an arena, and a depot that others reach it through."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import ray
from ray.exceptions import ActorUnschedulableError, ObjectLostError, RayActorError, RayTaskError

from objarena.ray import _adapter
from objarena.ray._errors import NodeLost

NAMESPACE = "objarena"


class Place(NamedTuple):
    job_id: str
    node_id: str

    @property
    def arena_name(self) -> str:
        return f"ray-{self.job_id}-{self.node_id[:8]}"

    @property
    def depot_name(self) -> str:
        return f"{self.job_id}-{self.node_id}"

    def lost(self, why: object) -> NodeLost:
        return NodeLost(f"cannot reach arena {self.arena_name} on node {self.node_id}: {why}")


def here() -> Place:
    _adapter.require_connection()
    context = ray.get_runtime_context()
    return Place(context.get_job_id(), context.get_node_id())


def of_job(job_id: str) -> list[Place]:
    """Those that have a depot."""
    actors: list[Any] = ray.util.list_named_actors(all_namespaces=True)
    names = (actor["name"].partition("-") for actor in actors if actor["namespace"] == NAMESPACE)
    return sorted(Place(job, node) for job, _, node in names if job == job_id)


class Link:
    """Calls to a depot. They raise what its method raised, or NodeLost."""

    def __init__(self, place: Place, actor: Any = None) -> None:
        self.place = place
        self._actor = actor

    def _method(self, name: str) -> Any:
        if self._actor is None:
            try:
                self._actor = ray.get_actor(self.place.depot_name, NAMESPACE)
            except ValueError:
                raise self.place.lost("the node has left the cluster, or the job ended") from None
        return getattr(self._actor, name)

    def start(self, method: str, *arguments: object) -> Any:
        return self._method(method).remote(*arguments)

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except RayTaskError as error:
            raise error.cause from None
        except (ActorUnschedulableError, ObjectLostError, RayActorError) as error:
            raise self.place.lost(error) from None

    def finish(self, call: Any, timeout: float | None = None) -> Any:
        with self._plain_errors():
            return ray.get(call, timeout=timeout)

    async def finish_async(self, call: Any) -> Any:
        with self._plain_errors():
            return await call

    def call(self, method: str, *arguments: object) -> Any:
        return self.finish(self.start(method, *arguments))

    def start_insisting(self, method: str, *arguments: object) -> Any:
        """For a call that may be repeated. It waits out a restart of the depot."""
        return self._method(method).options(max_task_retries=-1).remote(*arguments)

    def insist(self, method: str, *arguments: object) -> Any:
        return self.finish(self.start_insisting(method, *arguments))

    async def call_async(self, method: str, *arguments: object) -> Any:
        return await self.finish_async(self.start(method, *arguments))


class Links(dict[Place, Link]):
    def __missing__(self, place: Place) -> Link:
        return self.setdefault(place, Link(place))
