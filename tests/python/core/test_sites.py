# SPDX-License-Identifier: GPL-2.0
"""Which line a call records."""

import _thread
import asyncio
import collections
import concurrent.futures
import ctypes
import json
import multiprocessing
import pickle
import subprocess
import sys
import sysconfig
import weakref

import numpy as np
import pytest

import objarena
from books import MiB, eventually, largest_site, report, this_line

LIBRARY = """
def descend(depth, call):
    return descend(depth - 1, call) if depth else call()

def allocate(arena, depth):
    return descend(depth, lambda: arena.empty(1 << 20, "uint8"))
"""


def module_at(path, source=LIBRARY):
    namespace = {"__name__": "library"}
    exec(compile(source, path, "exec"), namespace)
    return namespace


def regions(arena):
    listing = subprocess.check_output(["arenactl", "regions", arena.name, "--json"])
    return json.loads(listing)["regions"]


@pytest.mark.parametrize(
    "path",
    [
        "/opt/env/lib/python3.11/site-packages/rl/deep.py",
        "/usr/lib/python3/dist-packages/rl/deep.py",
        sysconfig.get_path("stdlib") + "/deep.py",
        "<string>",
    ],
)
def test_the_site_is_the_users_line_above_a_library(arena, path):
    array, line = module_at(path)["allocate"](arena, 12), this_line()
    site = largest_site(arena)
    assert (site["file"], site["line"], site["user_frame"]) == (__file__, line, True)
    assert site["function"] == "test_the_site_is_the_users_line_above_a_library"
    assert site["resident_bytes"] == array.nbytes


def test_without_a_user_frame_the_site_is_the_innermost_and_marked(arena):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        array = pool.submit(arena.empty, MiB).result()
    site = largest_site(arena)
    assert site["file"].endswith("concurrent/futures/thread.py")
    assert (site["user_frame"], site["resident_bytes"]) == (False, array.nbytes)


def test_a_thread_with_no_python_caller_has_a_site(arena):
    made = collections.deque()
    _thread.start_new_thread(made.extend, (map(arena.empty, [MiB]),))
    eventually(lambda: made)
    site = largest_site(arena)
    assert (site["file"], site["user_frame"]) == ("(no Python caller)", False)


def test_a_long_path_keeps_its_end_and_stays_valid(arena):
    path = "/" + "данные学習" * 32 + "/обучение.py"
    assert len(path) > 170
    array = module_at(path + path)["allocate"](arena, 0)
    site = largest_site(arena)
    assert site["file"].endswith("данные学習/обучение.py")
    assert "\ufffd" not in site["file"]
    assert site["resident_bytes"] == array.nbytes


def test_odd_text_in_a_path_or_tag_stays_text(arena):
    with objarena.tag('"\x1b[2J\n<b>\ud800'):
        array = module_at("/odd\n\udcff.py")["allocate"](arena, 1)
    (region,) = regions(arena)
    assert region["site"]["file"] == "/odd\n\ufffd.py"
    assert region["site"]["tag"] == '"\x1b[2J\n<b>\\ud800'
    assert region["stack"][0] == "/odd\\n\ufffd.py:3 descend"
    assert region["bytes"] == array.nbytes


def test_one_line_keeps_the_stack_of_each_caller_and_is_one_row(arena):
    def make():
        return arena.empty(MiB, "uint8")

    first, one = make(), this_line()
    second, other = make(), this_line()
    callers = [region["stack"][0].split()[0] for region in regions(arena)]
    assert callers == [f"{__file__}:{one}", f"{__file__}:{other}"]
    (site,) = report(arena)["sites"]
    assert site["resident_bytes"] == first.nbytes + second.nbytes


def test_recursion_makes_a_bounded_number_of_sites():
    def branch(depth):
        return {objarena.Site.here()} if not depth else branch(depth - 1) | deeper(depth - 1)

    def deeper(depth):
        return branch(depth)

    sites = branch(7)
    assert len(sites) == 33
    assert len({site.line for site in sites}) == 1


def test_recording_a_site_keeps_no_local_alive(arena):
    def allocate():
        local = np.ones(1)
        return arena.empty(1), weakref.ref(local)

    assert allocate()[1]() is None


def test_a_hold_has_the_line_that_gained_it(arena):
    queue = arena.queue("sites")
    array, made = arena.empty(MiB), this_line()
    _, sent = queue.put(array), this_line()
    ticket, shared = arena.put(array, once=False), this_line()
    kept, got = arena.get(ticket), this_line()
    holds = {(hold["kind"], hold["site"]["line"]) for hold in largest_site(arena)["holds"]}
    assert holds == {("hold", made), ("queue", sent), ("standing_ticket", shared), ("hold", got)}
    assert kept.shape == array.shape


def test_tags_nest_and_belong_to_their_task(arena):
    async def allocate(name):
        with objarena.tag(name):
            await asyncio.sleep(0)
            with objarena.tag(""):
                untagged = arena.empty(MiB, "uint8")
            return untagged, arena.empty(MiB, "uint8")

    async def both():
        return await asyncio.gather(allocate("replay"), allocate("rollout"))

    kept = asyncio.run(both()), arena.empty(MiB, "uint8")
    tags = collections.Counter(region["site"]["tag"] for region in regions(arena))
    assert tags == {"replay": 1, "rollout": 1, "": 3}
    del kept


def test_a_site_can_stand_in_for_the_callers(arena):
    site = pickle.loads(pickle.dumps(objarena.Site("loader.py", 12, "main")))
    with site.applied():
        assert objarena.Site.here() == site
    with site.as_fallback():
        assert objarena.Site.here().file == __file__
        # The worker's stack goes on into this function, but none of its own frames is the user's.
        queue = arena.queue("fallback")
        worker = multiprocessing.get_context("fork").Process(target=queue.put, args=(np.ones(MiB),))
        worker.start()
    worker.join()
    seen = largest_site(arena)
    assert (seen["file"], seen["line"], seen["function"]) == ("loader.py", 12, "main")


def test_a_tag_for_each_step_leaves_nothing_that_grows(arena):
    def steps(numbers):
        for step in numbers:
            with objarena.tag(f"step {step}"):
                arena.allocate(100 if step % 2 else 20000)
        return sys.getallocatedblocks(), bytes_from_malloc()

    # Each tag would keep a copy of this stack's text, of over 1,000 bytes.
    before = steps(range(600))
    after = steps(range(600, 600 + 1024))
    assert after[0] - before[0] < 500
    assert after[1] - before[1] < 1_200_000


def bytes_from_malloc():
    class Mallinfo(ctypes.Structure):
        _fields_ = [("fields", ctypes.c_size_t * 10)]

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Mallinfo
    fields = mallinfo().fields
    return fields[4] + fields[7]  # hblkhd and uordblks
