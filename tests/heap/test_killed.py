# SPDX-License-Identifier: GPL-2.0
"""A report outlives a run that is killed whole, and a job that nears its limit leaves word."""

import contextlib
import json
import os
import shutil
import signal
import subprocess

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    ARENACTL,
    JOBS,
    PYTHON,
    TIMEOUT,
    MiB,
    Sites,
    eventually,
    line_of,
    look,
    run,
    started,
)

LEAK = JOBS / "leak.py"
VALLOC = f"allocate.c:{line_of(ALLOCATE_SOURCE, 'valloc')}"


def arenactl(*arguments, **keywords):
    keywords.setdefault("stdout", subprocess.PIPE)
    command = [ARENACTL, *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=TIMEOUT, **keywords)


def is_gone(group):
    processes = subprocess.run(["pgrep", "-g", str(group), "-r", "RSDT"], capture_output=True)
    return not processes.stdout


def kill_whole(job):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(job.pid, signal.SIGSTOP)
        os.killpg(job.pid, signal.SIGKILL)
    job.wait()
    eventually(lambda: is_gone(job.pid))


def snapshots(runs):
    return sorted(runs.glob("*/*.snapshot"))


def await_reading(runs):
    for _ in range(2):
        before = snapshots(runs)
        eventually(lambda before=before: snapshots(runs) != before)


def leave_killed_run(runs, way="large"):
    with started(ALLOCATE, way, process_group=0) as job:
        await_reading(runs)
        kill_whole(job)
    return job


def test_the_next_leaks_gives_the_verdicts_once(runs):
    with started(PYTHON, LEAK, process_group=0) as job:
        eventually(lambda: any("history" in p.read_text() for p in runs.glob("*/*.keepers.json")))
        eventually(
            lambda: [s for s in look(job, LEAK, "4s").find("leak") if s["verdict"] == "leak"]
        )
        kill_whole(job)
    result = arenactl("leaks", "--run", job.pid, "--fail-on", "leak", "--patience", "2s")
    assert result.returncode == 4, result.stdout
    assert result.stdout.startswith(f"Run {job.pid} was killed before it could report.")
    assert f"leak: {LEAK}:{line_of(LEAK, 'leak')} Env.step"[-30:] in result.stdout
    assert "kept by Env.history" in result.stdout
    assert not list(runs.iterdir())


@pytest.mark.parametrize("command", ["leaks --for 1ms", "stat", "report"])
def test_each_command_shows_it_and_only_then_removes_it(runs, command):
    leave_killed_run(runs)
    assert "an earlier run was killed" in run("true").stderr
    with open("/dev/full", "w") as full:
        arenactl(*command.split(), stdout=full)
    result = arenactl(*command.split())
    assert result.returncode == 0, result.stderr
    assert "killed before it could report" in result.stdout
    assert "allocate.c" in result.stdout
    assert not list(runs.iterdir())


def test_what_came_after_the_last_reading_is_counted(runs):
    code = "print(flush=True); input()\nheld = bytes(90 << 20); print(flush=True); input()"
    with started(PYTHON, "-S", "-c", code, process_group=0) as job:
        await_reading(runs)
        helpers = subprocess.check_output(["pgrep", "-P", str(job.pid), "arenactl"])
        for helper in helpers.split():
            os.kill(int(helper), signal.SIGSTOP)
        print(file=job.stdin, flush=True)
        job.stdout.readline()
        kill_whole(job)
    (killed,) = json.loads(arenactl("stat", "--json").stdout)["killed_runs"]
    assert killed["pid"] == job.pid
    assert (killed["verdicts"][0]["site"]["line"], killed["verdicts"][0]["ended"]) == (2, True)
    assert killed["verdicts"][0]["bytes"] >= 90 * MiB


def test_mappings_keep_their_pages_and_the_check_does_not_pass(runs):
    job = leave_killed_run(runs, "mappings")
    result = arenactl("leaks", "--run", job.pid, "--json", "--fail-on", "leak")
    assert Sites(result.stdout, ALLOCATE_SOURCE).bytes("cut") >= 14 * MiB
    assert result.returncode == 5


def test_a_kill_of_arenactl_alone_leaves_the_report_too(runs):
    with started(ALLOCATE, "large", process_group=0) as job:
        await_reading(runs)
        job.kill()
        job.wait()
    eventually(lambda: is_gone(job.pid))
    assert VALLOC in arenactl("stat", "--all").stdout


def test_damaged_snapshots_do_not_hide_sound_ones(runs):
    leave_killed_run(runs)
    last = snapshots(runs)[-1]
    last.with_name("9.snapshot").write_bytes(last.read_bytes()[:-9])
    os.mkfifo(last.with_name("8.snapshot"))
    for counters in runs.glob("*/*.heap"):
        counters.unlink()
    assert VALLOC in arenactl("stat", "--all").stdout


def test_unread_reports_lose_detail_before_any_is_dropped(runs):
    leave_killed_run(runs)
    (first,) = runs.iterdir()
    next(first.glob("*.heap")).unlink()
    (first / "1-1.heap").write_bytes(b"x" * 40 * MiB)
    assert "dropping" not in run("true").stderr
    assert sum(path.stat().st_size for path in first.iterdir()) < MiB

    for number in range(32):
        os.utime(shutil.copytree(first, runs / f"objarena-run-{number}") / "run")
    assert run("true").stderr.count("dropping the report") == 1
    assert not first.exists()
    assert arenactl("stat", "--all").stdout.count(f"{VALLOC} large") == 32


@contextlib.contextmanager
def container(shm, disk, *command):
    """Its command is process 1, so that its end is that of all the others."""
    script = 'mount --bind "$1" /dev/shm && mount --bind "$2" /var/tmp && shift 2 && exec "$@"'
    arguments = ["unshare", "-rmpf", "--mount-proc", "--kill-child", "sh", "-c", script, "sh"]
    environment = {name: value for name, value in os.environ.items() if "RUN_DIR" not in name}
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(
        [*arguments, shm, disk, *command], text=True, env=environment, process_group=0, **pipes
    ) as job:
        yield job
        kill_whole(job)


@pytest.mark.parametrize("fresh", ["shm", "disk"])
def test_a_restarted_container_has_the_report_beside_a_run_of_the_same_pid(tmp_path, fresh):
    shm, disk = tmp_path / "shm", tmp_path / "disk"
    shm.mkdir()
    disk.mkdir()
    with container(shm, disk, ARENACTL, "run", ALLOCATE, "large") as job:
        job.stdout.readline()
        await_reading(disk)
    shutil.rmtree(tmp_path / fresh)
    (tmp_path / fresh).mkdir()
    with container(shm, disk, ARENACTL, "run", ARENACTL, "stat", "--json") as job:
        report = json.load(job.stdout)
        job.wait()
    (killed,), (live,) = report["killed_runs"], report["heaps"]
    assert killed["pid"] == live["run"]["pid"] == 1
    assert Sites(json.dumps(killed), ALLOCATE_SOURCE).bytes("valloc") == 10 * MiB
    assert not [*shm.iterdir(), *disk.iterdir()]


@pytest.mark.parametrize(("available", "times"), [("64000", 1), ("640000", 0)])
def test_the_growers_are_named_once_near_the_hosts_limit(runs, tmp_path, available, times):
    (tmp_path / "meminfo").write_text(f"MemTotal: 1000000 kB\nMemAvailable: {available} kB\n")
    script = f'mount --bind {tmp_path}/meminfo /proc/meminfo && exec {ARENACTL} "$@"'
    wrapper = tmp_path / "arenactl"
    wrapper.write_text(f"#!/bin/sh\nexec unshare -rm sh -c '{script}' sh \"$@\"\n")
    wrapper.chmod(0o755)
    code = """if True:
        import glob, os, time
        held, seen = [], set()
        while len(seen) < 8 or len(held) < 40:
            held.append(bytes(1 << 20))
            time.sleep(0.03)
            seen.update(glob.glob(os.environ["OBJARENA_RUN_DIR"] + "/*/*.snapshot"))"""
    log = run(PYTHON, "-S", "-c", code, arenactl=wrapper, options=["--output", os.devnull]).stderr
    assert log.count("62.5 MiB is left of the host") == log.count("is left of") == times
    assert log.count("<string>:5") == times
