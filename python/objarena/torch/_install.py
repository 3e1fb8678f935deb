# SPDX-License-Identifier: LGPL-2.1-or-later
"""Switching PyTorch to an arena and back, here and in the processes that this one starts."""

from typing import Any

import objarena
from objarena.torch import _adapter, _arenas, _job, _loader, _storages

_hooks = _adapter.Hooks()


class _InstallOnArrival:
    """Unpickling this installs the arena, so a child of spawn or forkserver is like its parent."""

    def __init__(self, arena: objarena.Arena, any_version: bool) -> None:
        self._arguments = (arena, any_version)

    def __reduce__(self) -> tuple[Any, ...]:
        return _install_in_child, self._arguments


def _install_in_child(arena: objarena.Arena, any_version: bool) -> _InstallOnArrival:
    install(arena, any_version=any_version)
    return _InstallOnArrival(arena, any_version)


def install(
    arena: objarena.Arena | str | None = None, *, any_version: bool = False, **options: Any
) -> objarena.Arena:
    """Makes DataLoader workers, torch.multiprocessing and share_memory_() use an arena.

    `arena` is an open one, or a name that objarena.open() is given with `options`. By default it is
    this job's own. Processes that multiprocessing starts from here do the same. A second call
    changes the arena for new tensors.

    Raises UnsupportedVersion for a PyTorch that objarena does not know. With `any_version` it does
    so only if an interface that it needs is seen to differ.
    """
    _adapter.check(any_version)
    if arena is None:
        arena = _job.arena_name()
    if isinstance(arena, str):
        with objarena.open(arena, **options) as opened:
            return install(opened, any_version=any_version)
    if not isinstance(arena, objarena.Arena):
        raise TypeError(f"install() takes an Arena or its name, not {type(arena).__name__}")
    if options:
        raise TypeError(
            f"cannot apply {', '.join(options)} to an arena that is already open "
            "(give options to objarena.open(), or give install() the arena's name)"
        )
    first = installed() is None
    arena = _arenas.install(arena)
    _storages.hook()
    if first:
        _loader.hook(_hooks)
    _job.settings_for_children()[__package__] = _InstallOnArrival(arena, any_version)
    return arena


def installed() -> objarena.Arena | None:
    """The arena that PyTorch uses, if any."""
    return _arenas.installed()


def uninstall() -> None:
    """Gives PyTorch its own sharing back. What is shared stays shared, and workers go on."""
    _job.settings_for_children().pop(__package__, None)
    _hooks.restore()
    _arenas.uninstall()
