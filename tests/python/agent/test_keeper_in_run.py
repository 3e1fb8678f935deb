# SPDX-License-Identifier: GPL-2.0
"""The agent in a program under `arenactl run`."""

import signal
import subprocess
import sys

import pytest
from running import run, verdict_at, write

ENVIRONMENT = """
import ctypes, os, signal, sys, threading, time

class Env:
    def __init__(self): self.history = []
    def step(self): self.history.append(bytearray(64 << 10))  # the culprit

def publication():
    stem = ctypes.CDLL(None).objarena_heap_stem
    stem.restype = ctypes.c_char_p
    return stem() + b".keepers.json"

def published():
    return os.path.exists(publication())

def step_until_asked(env):
    while len(env.history) < 200 or not published():
        env.step()
        time.sleep(0.005)
"""


def job(directory, program):
    return write(directory, ENVIRONMENT + program)


def holder(report, path):
    found = verdict_at(report, path, "the culprit")["holder"]
    return found["name"], found["type"]


def test_names_the_keeper_at_the_end(tmp_path):
    path = job(tmp_path, "env = Env()\nfor _ in range(410): env.step()")
    done, report = run(path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert holder(report, path) == ("Env.history", "list")
    assert verdict_at(report, path, "the culprit")["holder"]["count"] == 410


@pytest.mark.parametrize(
    "work",
    [
        "step_until_asked(Env())",
        "thread = threading.Thread(target=step_until_asked, args=[Env()])\n"
        "thread.start(); thread.join()",
    ],
    ids=["main_thread", "other_thread"],
)
def test_a_keeper_found_on_demand_outlives_sigkill(tmp_path, work):
    kill = "os.kill(os.getpid(), signal.SIGKILL)"
    path = job(tmp_path, f"    {kill}\n{work}")
    done, report = run(path)
    assert done.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert holder(report, path) == ("Env.history", "list")


def test_a_keeper_of_the_first_few_blocks_is_not_blamed_for_garbage(tmp_path):
    program = """
import gc
gc.disable()
env = Env(); step_until_asked(env)
size = len(env.history); del env.history[20:]
for _ in range(4 * size):
    other = Env(); other.itself = other; other.step()
    time.sleep(0.001)
for _ in range(2):
    os.unlink(publication())
    while not published():
        other = Env(); other.itself = other; other.step()
        time.sleep(0.01)
"""
    path = job(tmp_path, program)
    done, report = run(path)
    assert (done.returncode, done.stderr) == (0, "")
    assert verdict_at(report, path, "the culprit")["holder"] is None


def test_a_forked_child_names_its_own_keeper(tmp_path):
    program = """
env = Env(); step_until_asked(env)
if os.fork() == 0:
    kept = {n: bytearray(64 << 10) for n in range(400)}  # in the child
    sys.exit()
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    path = job(tmp_path, program)
    done, report = run(path)
    assert (done.returncode, done.stderr) == (0, "")
    assert verdict_at(report, path, "in the child")["holder"]["name"] == "job.kept"
    assert holder(report, path) == ("Env.history", "list")


def test_small_objects_are_mostly_accounted_for(tmp_path):
    program = """
class Step:
    def __init__(self, n): self.a, self.b, self.c = n + 0.5, [n], {"n": str(n)}
steps = [Step(n) for n in range(150_000)]  # the steps
"""
    path = job(tmp_path, program)
    _, report = run(path)
    for comment in ("the steps", "self.a, self.b"):
        verdict = verdict_at(report, path, comment)
        assert verdict["holder"]["name"] == "job.steps"
        assert verdict["holder"]["bytes"] > verdict["bytes"] / 2


def test_an_interrupted_program_still_ends_by_the_signal(tmp_path):
    path = write(tmp_path, "kept = [bytes(1 << 20) for _ in range(30)]\nraise KeyboardInterrupt")
    alone = subprocess.run([sys.executable, path], capture_output=True, text=True)
    done, report = run(path)
    assert alone.returncode == -signal.SIGINT
    assert done.returncode in (-signal.SIGINT, 128 + signal.SIGINT)
    assert done.stderr.startswith(alone.stderr)
    assert verdict_at(report, path, "kept =")["holder"]["name"] == "job.kept"


def test_a_module_of_the_programs_with_a_standard_name_is_not_run(tmp_path):
    write(tmp_path, "print('imported')", "bisect.py")
    done, _ = run(write(tmp_path, "kept = [bytes(1 << 20) for _ in range(30)]"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_program_starts_with_no_module_and_no_thread_of_the_agents(tmp_path):
    program = """
        import os, sys
        print(sorted(sys.modules), sys.path, len(os.listdir("/proc/self/task")))
        """
    path = write(tmp_path, program)
    assert run(path)[0].stdout == subprocess.check_output([sys.executable, path], text=True)


@pytest.mark.parametrize(
    "version, variables, complaint",
    [
        ("1.13.0", {}, "this is Ray 1.13.0, and only 2.54 is known to work"),
        ("2.54.0", {}, "this Ray differs from the one that is known"),
        ("9.1.0", {"OBJARENA_TRY_RAY": "9.1"}, "this Ray differs from the one that is known"),
        ("2.54.0", {"RAY_record_ref_creation_sites": "0"}, "is switched off (unset it)"),
    ],
    ids=["old", "changed", "tried", "switched_off"],
)
def test_a_ray_that_cannot_be_followed_runs_and_is_reported(
    tmp_path, version, variables, complaint
):
    (tmp_path / "ray").mkdir()
    write(tmp_path, "from . import _version, _raylet, internal", "ray/__init__.py")
    write(tmp_path, f"version = {version!r}", "ray/_version.py")
    write(tmp_path, "", "ray/_raylet.py")
    write(tmp_path, "", "ray/internal.py")
    path = write(tmp_path, "import ray\nkept = bytes(30 << 20)\nprint('ran')")
    done, report = run(path, flags=(), **variables)
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert complaint in " ".join((report + done.stderr).split())
