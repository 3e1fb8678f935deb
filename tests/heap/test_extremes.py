# SPDX-License-Identifier: GPL-2.0
"""Small stacks, long functions and deep recursion cost little more than they do unwatched."""

import os
import subprocess

import pytest
from tracking import ARENACTL, HERE, PROGRAMS, PYTHON, MiB, Sites, final_sites, run

STACKS = PROGRAMS / "stacks"
STACKS_SOURCE = HERE / "programs/stacks.c"


@pytest.mark.parametrize("way", ["coroutine", "handler", "forked", "exec", "no_return_address"])
def test_the_sampler_takes_little_of_a_stack(way):
    alone = int(subprocess.check_output([STACKS, way]))
    watched = run(STACKS, way, options=["--json"])
    assert watched.returncode == 0
    assert int(watched.stdout) <= alone + 1024
    assert Sites(watched.stderr, STACKS_SOURCE).bytes("held") == 3 * MiB


def test_a_thread_that_has_used_most_of_a_small_stack_can_allocate():
    assert final_sites(STACKS_SOURCE, STACKS, "thread").bytes("held") == 3 * MiB


def test_a_signal_handler_runs_on_the_programs_own_stack():
    assert run(STACKS, "interrupted").returncode == 0


LONG_FUNCTION = """if True:
    import random, time
    def cost(functions, lines):
        source = "def f(held):\\n" + "".join(
            " held.append(bytes(9 << 20))\\n" if line in {kept} else " bytes(70000)\\n"
            for line in range(2, lines + 2))
        spaces = [{{}} for _ in range(functions)]
        for number, space in enumerate(spaces):
            exec(compile(source, f"/made/{{lines}}-{{number}}.py", "exec"), space)
        start = time.thread_time()
        for space in spaces:
            space["f"](held)
        return time.thread_time() - start
    held = []
    print(cost(1, 20000) / cost(200, 100))"""


def test_a_long_function_costs_what_as_many_lines_in_short_ones_do(python):
    kept = {500, 7777, 19999, 20001}
    result = run(python, "-S", "-c", LONG_FUNCTION.format(kept=kept), options=["--json"])
    # Were each line sought from the function's beginning, this would be about 50.
    assert float(result.stdout) < 8
    large = [site for site in Sites(result.stderr, None).all if site["bytes"] >= 9 * MiB]
    assert {site["site"]["line"] for site in large if "/made/" in site["site"]["file"]} == kept


DEEP_RECURSION = """if True:
    import sys, threading
    def descend(depth):
        if depth:
            return descend(depth - 1)
        held = [bytes(9 << 20)]
        arrived.set()
        threading.Event().wait()
    sys.setrecursionlimit(2_000_000)
    arrived = threading.Event()
    threading.Thread(target=descend, args=[1_000_000], daemon=True).start()
    arrived.wait()"""


def peak_bytes(*command):
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    assert status == 0
    return usage.ru_maxrss << 10


def test_a_million_frames_take_no_more_memory(tmp_path):
    """The search for keepers at the exit comes upon all of them."""
    command = [PYTHON, "-S", "-c", DEEP_RECURSION]
    watched = peak_bytes(ARENACTL, "run", "--json", "--output", tmp_path / "report", *command)
    assert watched < peak_bytes(*command) + 24 * MiB
    sites = Sites((tmp_path / "report").read_text(), None).all
    assert any(site["site"]["line"] == 6 and site["bytes"] >= 9 * MiB for site in sites)
