# SPDX-License-Identifier: GPL-2.0
"""What needs root and a kernel of our own: an OOM kill, a full filesystem, an installation."""

import pathlib
import signal
import subprocess

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    ARENACTL,
    PYTHON,
    MiB,
    Sites,
    eventually,
    final_sites,
    line_of,
    live_sites,
    run,
    started,
)


@pytest.fixture
def cgroup():
    directory = pathlib.Path("/sys/fs/cgroup/heap-test")
    directory.mkdir()
    (directory / "memory.max").write_text("96M")
    yield directory
    directory.rmdir()


def test_the_line_is_named_after_an_oom_kill(cgroup):
    result = run(
        ALLOCATE,
        "fill",
        options=["--json"],
        preexec_fn=lambda: (cgroup / "cgroup.procs").write_text("0"),
    )
    assert result.returncode == -signal.SIGKILL
    assert "OOM killer ended 1 process in the cgroup /heap-test, whose limit is 96" in result.stderr
    sites = Sites(result.stderr, ALLOCATE_SOURCE)
    assert sites.all[0] == sites["fills"]
    assert 64 * MiB < sites["fills"]["peak_bytes"] <= 96 * MiB


def test_a_kill_of_the_whole_cgroup_leaves_its_cause_in_the_log_and_a_report(cgroup):
    (cgroup / "memory.oom.group").write_text("1")
    result = run(ALLOCATE, "fill", preexec_fn=lambda: (cgroup / "cgroup.procs").write_text("0"))
    assert result.returncode == -signal.SIGKILL
    assert "Watched" not in result.stderr
    assert result.stderr.count("is left of the cgroup's limit (96 MiB)") == 1
    assert f"allocate.c:{line_of(ALLOCATE_SOURCE, 'fills')} fill" in result.stderr

    eventually(lambda: not (cgroup / "cgroup.procs").read_text())
    sites = Sites(
        subprocess.check_output([ARENACTL, "leaks", "--json"], text=True), ALLOCATE_SOURCE
    )
    assert sites.all[0] == sites["fills"]
    assert 64 * MiB < sites["fills"]["bytes"] <= 96 * MiB


def test_mappings_are_measured_from_outside():
    sites = live_sites(ALLOCATE_SOURCE, ALLOCATE, "mappings")
    assert (sites.bytes("reserved"), sites.bytes("cut")) == (6 * MiB, 14 * MiB)


def test_the_installed_agent_finds_a_keeper():
    largest = final_sites(None, PYTHON, "-S", "-c", "held = [bytes(9 << 20)]").all[0]
    assert "held" in largest["holder"]["name"]


def test_a_full_filesystem_does_not_kill_the_program(runs):
    code = """if True:
        print("ready", flush=True)
        input()
        for i in range(300):
            exec(compile("bytes(1 << 16)", f"/{i:0100}.py", "exec"))
        print("survived")"""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20M", "none", runs], check=True)
    try:
        with started(PYTHON, "-S", "-c", code) as job:
            with pytest.raises(OSError, match="No space"):
                (runs / "filler").write_bytes(bytes(21 * MiB))
            output, report = job.communicate("\n")
    finally:
        subprocess.run(["umount", runs], check=True)
    assert (job.returncode, output) == (0, "survived\n")
    assert "ran full" not in report
