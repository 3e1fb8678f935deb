# SPDX-License-Identifier: LGPL-2.1-or-later
"""DataLoader: a worker's site, its label, and its results."""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import objarena
from objarena.torch import _adapter, _arenas, _results

WORKER_LABEL = "DataLoader worker"

_SITE_ATTRIBUTE = "_objarena_site"

_starting_loader: ContextVar[objarena.Site] = ContextVar("starting_loader")


def _make_loader(original: Callable[..., None]) -> Any:
    @functools.wraps(original)
    def __init__(loader: Any, *args: Any, **kwargs: Any) -> None:
        original(loader, *args, **kwargs)
        vars(loader)[_SITE_ATTRIBUTE] = objarena.Site.here()

    return __init__


def _start_workers(original: Callable[..., None]) -> Any:
    @functools.wraps(original)
    def __init__(iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
        token = _starting_loader.set(vars(loader).get(_SITE_ATTRIBUTE) or objarena.Site.here())
        try:
            original(iterator, loader, *args, **kwargs)
        finally:
            _starting_loader.reset(token)

    return __init__


def _loaders_site() -> objarena.Site:
    return _starting_loader.get(None) or objarena.Site.here()


class _WorkerLoop:
    """The target of each worker. The loader's site reaches it by fork, or else in its pickle."""

    original: Callable[..., None]

    def __init__(self, site: objarena.Site | None = None) -> None:
        self._site = site

    def __reduce__(self) -> tuple[Any, ...]:
        return _WorkerLoop, (_loaders_site(),)

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        site = self._site or _loaders_site()
        if arena := _arenas.installed():
            arena.set_label(WORKER_LABEL)
        with site.as_fallback():
            _WorkerLoop.original(*_adapter.wrap_result_queue(args, _results.Sender), **kwargs)


def _worker_loop(original: Callable[..., None]) -> Any:
    _WorkerLoop.original = original
    return functools.update_wrapper(_WorkerLoop(), original, updated=())


def hook(hooks: _adapter.Hooks) -> None:
    hooks.replace("make_loader", _make_loader)
    hooks.replace("start_workers", _start_workers)
    hooks.replace("worker_loop", _worker_loop)
