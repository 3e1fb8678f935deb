# SPDX-License-Identifier: LGPL-2.1-or-later
"""The name of a job's default arena, on which its processes agree without asking each other."""

import hashlib
import multiprocessing
import os
import pathlib
import re
import sys
from typing import Any

_RANDOM_KEY_BYTES = 32
_LONGEST_SCRIPT_NAME = 40


def settings_for_children() -> dict[str, Any]:
    """Each new Process gets a copy: this is how multiprocessing hands down its own key."""
    settings: dict[str, Any] = vars(multiprocessing.current_process())["_config"]
    return settings


def _identity() -> bytes:
    if "TORCHELASTIC_RUN_ID" in os.environ:
        # These are torchrun's ranks. No two running jobs meet at one address of one network.
        meeting = map(os.environ.get, ("TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"))
        return ascii((*meeting, os.stat("/proc/self/ns/net").st_ino)).encode()
    # multiprocessing draws a key for each program, and a child has it even while it imports the
    # main module. A key that the program has chosen may be that of other jobs too.
    key = multiprocessing.current_process().authkey
    return key if len(key) == _RANDOM_KEY_BYTES else os.urandom(_RANDOM_KEY_BYTES)


def _script() -> str:
    path = pathlib.PurePath(sys.argv[0] if sys.argv else "")
    name = path.parent.name if path.stem == "__main__" else path.stem
    if not name or name.startswith("-"):
        return "python"
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:_LONGEST_SCRIPT_NAME]


def arena_name() -> str:
    """The first answer stays, here and in children, whatever the program changes afterwards."""
    name = f"torch-{_script()}-{hashlib.sha256(_identity()).hexdigest()[:8]}"
    return str(settings_for_children().setdefault(__name__, name))
