# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the sampler runs when a program imports Ray (see ../agent.h)."""

import _imp
import sys

_PACKAGE = "objarena_agent"


def _load(module: str):  # type: ignore[no-untyped-def]  # It is a module of any kind.
    if _PACKAGE not in sys.modules:
        package = type(sys)(_PACKAGE)
        package.__path__ = [f"{__file__.rpartition('/')[0]}/{_PACKAGE}"]
        vars(package)["calls"] = globals()["calls"]
        sys.modules[_PACKAGE] = package
    return __import__(f"{_PACKAGE}.{module}", fromlist=["__name__"])


def _tell_adapter(name: str) -> None:
    try:
        guard = _load("faults").Guard()
    except (ImportError, OSError, MemoryError, RecursionError):
        return
    with guard:
        _load("ray_store").importing(name)


def importing(name: str) -> None:
    # Finders run under the global import lock, where waiting for a module could deadlock.
    try:
        _imp.release_lock()
    except RuntimeError:
        return
    try:
        _tell_adapter(name)
    finally:
        _imp.acquire_lock()
