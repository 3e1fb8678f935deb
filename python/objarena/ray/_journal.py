# SPDX-License-Identifier: LGPL-2.1-or-later
"""The tickets of a node's copies, kept in files so that a restarted depot can revoke them."""

import os
import shutil

from objarena.ray import _adapter
from objarena.ray._places import Place


class Journal:
    """Each entry is a symbolic link, which is written whole, from a ticket to that of its copy."""

    def __init__(self, place: Place, arena_id: int) -> None:
        name = f"{place.arena_name}.{arena_id}.copies"
        self._directory = os.path.join(_adapter.session_directory(), name)
        os.makedirs(self._directory, 0o700, exist_ok=True)

    def _path(self, ticket: bytes) -> str:
        return os.path.join(self._directory, ticket.hex())

    def add(self, ticket: bytes, copy: bytes) -> None:
        os.symlink(copy.hex(), self._path(ticket))

    def find(self, ticket: bytes) -> bytes | None:
        try:
            return bytes.fromhex(os.readlink(self._path(ticket)))
        except FileNotFoundError:
            return None

    def remove(self, ticket: bytes) -> None:
        os.unlink(self._path(ticket))

    def delete(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)
