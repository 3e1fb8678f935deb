# SPDX-License-Identifier: LGPL-2.1-or-later
"""The calls of ../../agent.h, and publishing."""

from __future__ import annotations

import ctypes
import functools
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

_VERSION = 1

_library = ctypes.PyDLL(None)
_library.objarena_heap_stem.restype = ctypes.c_char_p


def stem() -> str | None:
    """None if the run is over: another user may then make a directory by the same name."""
    path = _library.objarena_heap_stem()
    try:
        ours = path and os.lstat(os.path.dirname(path)).st_uid == os.geteuid()
    except OSError:
        return None
    return os.fsdecode(path) if ours else None


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


def encode(text: str) -> bytes:
    """Gives a file's name its own bytes back, even where they are not UTF-8."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


@functools.lru_cache(maxsize=8192)
def is_users(file: str) -> bool:
    return bool(_library.objarena_heap_is_users(encode(file)))


@contextmanager
def uncounted() -> Iterator[None]:
    _library.objarena_heap_pause()
    try:
        yield
    finally:
        _library.objarena_heap_resume()


def publish(name: str, content: dict[str, object]) -> None:
    prefix = stem()
    if prefix is None:
        return
    text = json.dumps({"version": _VERSION, **content}, ensure_ascii=False)
    draft = f"{prefix}.{name}.tmp"
    with open(draft, "wb", opener=open_private) as file:
        file.write(encode(text))
    os.rename(draft, f"{prefix}.{name}.json")
