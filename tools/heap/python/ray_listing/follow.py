# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lists the store now and then, from the driver's ray.init() until its ray.shutdown() or death."""

import json
import os
import select
import sys
import time
from typing import Any

from objarena_agent.ray_sites import as_bytes

from .notes import Inbox, check_directory, open_private
from .raylet import Raylet
from .tally import Tally

_VERSION = 1
_INTERVAL, _DUTY = 0.5, 0.02
_NOTES_INTERVAL = 0.1
_TIMEOUT, _LAST_TIMEOUT = 30.0, 2.0
_FAILURES_TO_REPORT = 3


class _Follower:
    def __init__(self, stem: str, inbox: Inbox, raylet: Raylet) -> None:
        self._stem, self._inbox, self._raylet = stem, inbox, raylet
        self._tally = Tally()
        self._published: dict[str, Any] = {"sites": []}
        self._due = 0.0
        self._failures = 0
        self._ending = False

    def _read_notes(self) -> None:
        for kind, *note in self._inbox.take():
            if kind == "site":
                self._tally.note_site(*note)
            elif kind == "keepers":
                self._tally.note_keepers(note[0], time.monotonic(), note[1])
            else:
                self._ending = True

    def _refresh(self, timeout: float) -> None:
        try:
            listing = self._raylet.listing(timeout)
        except OSError as error:
            self._failures += 1
            if self._failures == _FAILURES_TO_REPORT and not self._ending:
                _complain(self._stem, f"the raylet could not be asked ({error})")
            return
        self._failures = 0
        self._read_notes()
        sites = self._tally.update(listing.references, time.monotonic())
        self._published = {"capacity": listing.capacity, "used": listing.used, "sites": sites}
        _publish(self._stem, self._published)

    def _step(self) -> None:
        self._read_notes()
        if not self._ending and time.monotonic() >= self._due:
            start = time.process_time()
            self._refresh(_TIMEOUT)
            self._due = time.monotonic() + max(_INTERVAL, (time.process_time() - start) / _DUTY)

    def follow(self) -> None:
        """Standard input becomes readable when the driver has ended."""
        last_step = time.monotonic()
        while not self._ending:
            if select.select([sys.stdin], [], [], _NOTES_INTERVAL)[0]:
                return
            try:
                self._step()
                last_step = time.monotonic()
            except OSError:
                # The run's directory is full or gone. A run that goes on makes it again.
                if time.monotonic() - last_step > _TIMEOUT:
                    raise
        self._refresh(_LAST_TIMEOUT)
        _publish(self._stem, {**self._published, "ended": True})


def _publish(stem: str, content: dict[str, object]) -> None:
    """tools/arenactl/heap/ray.h describes the file."""
    check_directory(stem)
    text = json.dumps({"version": _VERSION, **content}, ensure_ascii=False)
    with open(f"{stem}.ray.tmp", "wb", opener=open_private) as file:
        file.write(as_bytes(text))
    os.rename(f"{stem}.ray.tmp", f"{stem}.ray.json")


def _complain(stem: str, why: str) -> None:
    _publish(stem, {"problem": f"Ray's store is not followed: {why}"})


def main(stem: str, notes: str, ray: str, host: str, port: str, job: str) -> None:
    """The token, if Ray wants one, comes in the environment, which other users cannot read."""
    token = os.environ.get("AUTHORIZATION")
    metadata = {"authorization": token} if token else {}
    inbox = Inbox(f"{os.path.dirname(stem)}/{notes}")
    try:
        raylet = Raylet(ray, (host, int(port)), metadata, bytes.fromhex(job))
        _Follower(stem, inbox, raylet).follow()
    except Exception as error:
        _complain(stem, f"its listing failed ({error!r})")
    finally:
        inbox.close()
