# SPDX-License-Identifier: GPL-2.0
"""Runs a program that chooses the blocks of a site itself, and has the sampler search for them."""

import json
import sys
import textwrap

import running

# new(x) samples x, by its address alone; keeper() searches, with time enough for any machine.
PRELUDE = """
import ctypes, json, sys

calls = ctypes.PYFUNCTYPE(ctypes.py_object)(("objarena_heap_calls", ctypes.PyDLL(None)))()
_blocks = []

def new(thing=None, address=None, size=16):
    thing = bytes(100) if thing is None else thing
    _blocks.append((str(address or id(thing)), size))
    return thing

def blocks(site=1):
    return [(int(address), size, 1, site) for address, size in _blocks]

def keeper(seconds=60, site=1):
    return dict(calls.keepers(blocks(site), True, seconds)).get(site)

def show(value):
    print(json.dumps(value))
"""


def run(directory, program, python=sys.executable):
    """Returns what the program gave to show()."""
    path = running.write(directory, PRELUDE + textwrap.dedent(program))
    done, _ = running.run(path, python=python)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def keeper_of(directory, program, python=sys.executable):
    return run(directory, textwrap.dedent(program) + "\nshow(keeper())", python)


def summary(keeper):
    return keeper["path"], keeper["type"], keeper["items"], keeper["bound"]
