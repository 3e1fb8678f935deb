# SPDX-License-Identifier: GPL-2.0
"""A Ray driver that prints all that it can notice of the adapter, and keeps some objects."""

import builtins
import contextlib
import ctypes
import functools
import gc
import json
import os
import socket
import sys
import threading
import time
import urllib.parse
import zlib
from unittest import mock

import numpy
import ray


class Timeout(Exception):
    pass


class Interrupter:
    """By a subscript: after a call, Python would raise the exception in the caller at once."""

    __getitem__ = functools.partial(
        ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.c_ulong(threading.get_ident())
    )


def in_adapter(frame):
    return "/objarena_agent/" in frame.f_code.co_filename


def work(size):
    return ray.get(ray.put(numpy.ones(size, numpy.uint8)))


def calls_to_replaced_functions():
    """Counts those that come from the adapter, in any thread."""
    calls = []

    def spy(owner, name):
        real = getattr(owner, name)

        def replacement(*arguments, **options):
            if in_adapter(sys._getframe(1)):
                calls.append(name)
            return real(*arguments, **options)

        return mock.patch.object(owner, name, replacement)

    replaced = {
        builtins: "open sorted getattr",
        json: "dumps",
        os: "open rename write getpid lstat",
        socket: "create_connection",
        time: "monotonic thread_time",
        urllib.parse: "quote_from_bytes",
        zlib: "crc32",
    }
    with contextlib.ExitStack() as stack:
        for owner, names in replaced.items():
            for name in names.split():
                stack.enter_context(spy(owner, name))
        for _ in range(20):
            kept.append(ray.put(work(1 << 20)))  # the hoard
            time.sleep(0.1)
    return sorted(set(calls))


def swallowed_timeouts():
    """Raises one in the adapter's first line, then in its second, and so on to its last."""
    swallowed = line = 0

    def trace(frame, event, _):
        nonlocal countdown
        if not in_adapter(frame):
            return None
        countdown -= event == "line"
        if not countdown:
            sys.settrace(None)
            Interrupter()[ctypes.py_object(Timeout)]
        return trace

    while True:
        countdown = line = line + 1
        with contextlib.suppress(Timeout):
            sys.settrace(trace)
            work(128 << 10)
            sys.settrace(None)
            if countdown > 0:
                return swallowed, line
            swallowed += 1


def collections_while_idle():
    references = [ray.put(n) for n in range(3000)]
    gc.collect()
    before = gc.get_stats()[0]["collections"]
    time.sleep(2)
    del references
    return gc.get_stats()[0]["collections"] - before


ray.init(
    address="local",
    _node_ip_address="127.0.0.1",
    include_dashboard=False,
    num_cpus=0,
    num_gpus=0,
    object_store_memory=100 << 20,
)
kept = []
noticed = {"calls": calls_to_replaced_functions(), "collections": collections_while_idle()}
noticed["swallowed"], lines = swallowed_timeouts()
noticed["modules"] = sorted(name for name in sys.modules if "objarena" in name or "_pb2" in name)
noticed["unknown_threads"] = len(sys._current_frames()) - threading.active_count()
print(json.dumps({"noticed": noticed, "lines": lines}))
