# SPDX-License-Identifier: LGPL-2.1-or-later
"""
What the processes of a job tell the listing, as lines of Python literals in one file.

An array that was read from the store keeps its object alive after the last reference has gone, and
by then Ray has forgotten the object's site. So whoever reads an object notes its site.
"""

import ast
import contextlib
import os
from collections.abc import Iterator
from typing import Any


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


def check_directory(path: str) -> None:
    """Once the run is over, another user may make a directory by the same name."""
    if os.lstat(os.path.dirname(path)).st_uid != os.geteuid():
        raise SystemExit


class Inbox:
    """The driver has made the file, so that no note is lost while this process starts."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._old_offset = 0

    def take(self) -> Iterator[list[Any]]:
        """The old file is read once more, for a writer that had opened it just before the swap."""
        old, new = f"{self._path}.old", f"{self._path}.new"
        check_directory(self._path)
        os.close(open_private(self._path, os.O_WRONLY | os.O_CREAT))
        lines = b""
        with contextlib.suppress(FileNotFoundError):
            lines = self._read_old()
        if os.path.getsize(self._path):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(old)
            os.close(open_private(new, os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
            os.link(self._path, old)
            os.rename(new, self._path)
            self._old_offset = 0
            lines += self._read_old()
        for line in lines.splitlines():
            # A full filesystem cuts a line short.
            with contextlib.suppress(SyntaxError, ValueError):
                yield ast.literal_eval(line.decode())

    def _read_old(self) -> bytes:
        with open(f"{self._path}.old", "rb") as file:
            file.seek(self._old_offset)
            data = file.read()
        whole = data[: data.rfind(b"\n") + 1]
        self._old_offset += len(whole)
        return whole

    def close(self) -> None:
        for path in (self._path, f"{self._path}.old"):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
