# SPDX-License-Identifier: LGPL-2.1-or-later
"""The settings of a job's arenas, and opening the one of this node."""

import errno
import json
import os
from typing import Any

import ray

import objarena
from objarena import _values
from objarena._values import Size, Time, WhenFull
from objarena.ray import _adapter, _places
from objarena.ray._places import Place

_SMALLEST_BUDGET = 16 << 20


def configure(
    budget: Size | None = None,
    *,
    when_full: WhenFull | None = None,
    timeout: Time | None = None,
    spill_dir: str | os.PathLike[str] | None = None,
    spill_quota: Size | None = None,
    client_quota: Size | None = None,
) -> None:
    """Gives the arguments of `objarena.open` for this job's arena on every node.

    Call it after `ray.init`, before any other use of this module.
    """
    _values.when_full_code(when_full)
    settings = {
        "budget": _values.limit("budget", budget) or None,
        "when_full": when_full,
        "timeout": None if timeout is None else _values.seconds("timeout", timeout),
        "spill_dir": None if spill_dir is None else os.fsdecode(spill_dir),
        "spill_quota": None if spill_quota is None else _values.size("spill quota", spill_quota),
        "client_quota": _values.limit("client quota", client_quota) or None,
    }
    job_id = _places.here().job_id
    if _places.of_job(job_id) and settings != _settings(job_id):
        raise RuntimeError(
            "cannot configure: the job has arenas already"
            " (call this right after ray.init, or change them with 'arenactl set')"
        )
    _adapter.write_shared(job_id, json.dumps(settings).encode())


def _settings(job_id: str) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(_adapter.read_shared(job_id) or b"{}")
    return settings


def default_budget(before_kills: int, store: int) -> int:
    """Half of what Ray's store and its monitor leave. The other half is for the workers' heaps."""
    budget = (before_kills - store) // 2 & -(1 << 20)
    if budget < _SMALLEST_BUDGET:
        raise objarena.ArenaFull(
            f"cannot choose a budget: Ray's store takes {store >> 20} MiB of the"
            f" {before_kills >> 20} MiB that this node may use"
            " (lower object_store_memory, or give a budget to objarena.ray.configure)"
        )
    return budget


def _store_bytes(node_id: str) -> int:
    nodes: list[dict[str, Any]] = ray.nodes()
    resources = next(node["Resources"] for node in nodes if node["NodeID"] == node_id)
    return int(resources.get("object_store_memory", 0))


def open_arena(place: Place, label: str | None = None) -> objarena.Arena:
    try:
        return objarena.open(place.arena_name, label=label, create=False)
    except objarena.ArenaError:
        pass  # The next call meets any cause but that the arena is missing.
    settings = _settings(place.job_id)
    if not settings.get("budget") and not os.environ.get("OBJARENA_BUDGET"):
        store = _store_bytes(place.node_id)
        settings["budget"] = default_budget(_adapter.memory_before_kills(), store)
    try:
        return objarena.open(place.arena_name, label=label, exclusive=True, **settings)
    except objarena.ArenaError as error:
        if error.errno != errno.EEXIST:
            raise
    # Another process was first, and its environment may have given it another default budget.
    return open_arena(place, label)
