# SPDX-License-Identifier: LGPL-2.1-or-later
"""
Follows the objects of an unmodified Ray program.

Every process has Ray record sites, and notes what it reads and keeps. The driver starts
../ray_listing, which puts those notes together with Ray's own list of objects.
"""

import sys
from posix import environ, getpid, strerror
from typing import Any

from . import calls, ray_adapter
from .ray_keepers import RayKeepers
from .ray_sites import as_bytes

_LEAST_NOTED_BYTES = 16 << 10
_LEAST_WALKED_BYTES = 4 << 20
# Only the listing learns the size of what a call makes, so each counts as this much.
_BYTES_OF_A_CALL = 1 << 20
_LAST_LISTING_MS = 5000

_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), *b'"\\')}
# First in its environment, this tells arenactl that an untracked process is none of the job's.
_NOT_THE_JOBS = b"OBJARENA_HEAP_HELPER=1"
_INHERITED = (b"PYTHONHOME", b"LD_LIBRARY_PATH", b"LANG", b"LC_ALL", b"LC_CTYPE")
_LISTING = "import sys, ray_listing.follow; ray_listing.follow.main(*sys.argv[1:])"


def _complain(why: str) -> None:
    text = f"Ray's store is not followed: {why}".translate(_JSON_ESCAPES)
    calls.publish_ray(as_bytes(f'{{"version": 1, "problem": "{text}"}}'))


def _notes_name() -> str:
    return f"ray-{ray_adapter.cluster()}-{ray_adapter.job().hex()}.notes"


def _note(notes: list[list[Any]], create: bool = False) -> None:
    """The file exists only while a driver of this run is connected."""
    lines = "".join([f"{note!a}\n" for note in notes])
    calls.append(_notes_name().encode(), lines.encode(), create)


def _start_listing(stem: bytes, raylet: ray_adapter.Raylet) -> int:
    paths = f"{ray_adapter.AGENT_DIRECTORY}:{raylet.protobuf_path}"
    environment = [_NOT_THE_JOBS]
    environment += [name + b"=" + environ[name] for name in _INHERITED if name in environ]
    environment += [as_bytes(f"PYTHONPATH={paths}"), as_bytes(f"AUTHORIZATION={raylet.token}")]
    python = [sys.executable, "-BPS", "-c", _LISTING]
    arguments = [_notes_name(), ray_adapter.directory(), *raylet.address]
    words = [*map(as_bytes, python), stem, *map(as_bytes, arguments)]
    return calls.start_helper([*words, ray_adapter.job().hex().encode()], environment)


class _Process:
    def __init__(self) -> None:
        self.prepared = False
        self._keepers = RayKeepers()
        self._driver = self._listing = 0
        self._seen_bytes, self._next_walk_bytes = 0, _LEAST_WALKED_BYTES

    def attach(self) -> None:
        ray_adapter.record_sites(self._making)
        ray_adapter.on_fetch(_LEAST_NOTED_BYTES, self._fetching)
        ray_adapter.on_driver(self._connected, self._disconnecting)

    def _connected(self) -> None:
        stem = calls.stem()
        if not stem or self._driver == getpid():
            return
        raylet = ray_adapter.raylet()
        if isinstance(raylet, str):
            _complain(raylet)
            return
        _note([], create=True)
        self._listing = _start_listing(stem, raylet)
        if self._listing < 0:
            _complain(f"{sys.executable} could not be started ({strerror(-self._listing)})")
        else:
            self._driver = getpid()

    def _disconnecting(self) -> None:
        driver, self._driver = self._driver, 0
        if driver == getpid():
            if self._seen_bytes:
                self._walk()
            _note([["end"]])
            calls.wait(self._listing, _LAST_LISTING_MS)

    def _walk(self) -> None:
        self._next_walk_bytes = self._seen_bytes * 5 // 4
        _note([["keepers", getpid(), self._keepers.find()]])

    def _see(self, size: int) -> None:
        """Looks for keepers as the process makes and reads objects, ever more rarely."""
        self._seen_bytes += size
        if self._seen_bytes >= self._next_walk_bytes and self._keepers.is_due():
            self._walk()

    def _making(self) -> None:
        if self._driver:
            self._see(_BYTES_OF_A_CALL)

    def _fetching(self, objects: list[tuple[bytes, str, Any]]) -> None:
        _note([["site", key, site] for key, site, _ in objects if site])
        for _, site, buffer in objects:
            self._keepers.fetched(site, buffer)
        self._see(sum([buffer.size for _, _, buffer in objects]))


_process = _Process()


def importing(module: str) -> None:
    problem = None
    if module == ray_adapter.BEFORE_CORE:
        problem = ray_adapter.prepare()
        _process.prepared = not problem
    elif module == ray_adapter.AFTER_CORE and _process.prepared:
        _process.prepared = False
        problem = ray_adapter.check()
        if not problem:
            _process.attach()
    if problem:
        _complain(problem)
