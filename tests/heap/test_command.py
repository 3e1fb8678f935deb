# SPDX-License-Identifier: GPL-2.0
"""`arenactl run` as a wrapper: output, status, and what it cannot track."""

import os
import pathlib
import resource
import shutil
import subprocess
import tempfile

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    ARENACTL,
    BUILD,
    PROGRAMS,
    MiB,
    eventually,
    final_sites,
    run,
    started,
)

NOBODY = 65534


def test_input_output_and_status_are_the_commands(tmp_path):
    script = 'cat; echo "$1" >&2; exit 42'
    options = ["--output", tmp_path / "report"]
    result = run("sh", "-c", script, "sh", "--json", input="in\n", options=options)
    assert (result.returncode, result.stdout, result.stderr) == (42, "in\n", "--json\n")
    assert "sh -c" in (tmp_path / "report").read_text()


def test_options_end_at_the_command():
    result = subprocess.run([ARENACTL, "run", "echo", "--all"], capture_output=True, text=True)
    assert result.stdout == "--all\n"


@pytest.mark.parametrize(("name", "status"), [("/no/such", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_start_fails_as_in_a_shell(name, status):
    result = run(name)
    assert result.returncode == status
    assert f"cannot run '{name}'" in result.stderr


@pytest.mark.parametrize("option", ["--record", "--output"])
def test_an_unusable_file_is_refused_before_the_command_starts(option):
    result = run("echo", "started", options=[option, "/no/such/file"])
    assert (result.returncode, result.stdout) == (1, "")
    assert "/no/such/file" in result.stderr


def test_an_unusable_directory_is_refused_with_its_remedy():
    result = run("true", env=os.environ | {"OBJARENA_RUN_DIR": "/no/such"})
    assert result.returncode == 1
    assert "OBJARENA_RUN_DIR" in result.stderr


def test_closing_the_output_ends_it():
    with started("sh", "-c", "echo ready; exec >&-; read line") as job:
        assert job.stdout.read() == ""


def test_a_descendant_can_opt_out():
    maps = ["cat", "/proc/self/maps"]
    assert "libobjarena-heap" in run("env", *maps).stdout
    assert "libobjarena-heap" not in run("env", "OBJARENA_HEAP_RUN=", *maps).stdout


def test_a_daemon_outlives_the_run_unharmed(tmp_path):
    os.mkfifo(tmp_path / "go")
    script = f"(read line <go; {ALLOCATE} large; echo $?) >out 2>&1 </dev/null &"
    assert run("sh", "-c", script, cwd=tmp_path).returncode == 0
    (tmp_path / "go").write_text("\n")
    eventually(lambda: (tmp_path / "out").read_text() == "ready\n0\n")


def test_a_static_program_runs_and_is_called_untracked():
    result = run(PROGRAMS / "static", "large")
    assert (result.returncode, result.stdout) == (0, "ready\n")
    assert "static is linked statically, so its heap is not tracked" in result.stderr
    assert run(PROGRAMS / "static", "large", options=["--fail-on", "leak"]).returncode == 5


def test_an_unknown_python_is_named():
    assert "Python 3.9.2 is not CPython 3.11 to" in run(PROGRAMS / "other_python").stderr


def test_a_limit_on_file_sizes_does_not_kill_the_command():
    result = run(
        ALLOCATE, "large", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MiB, MiB))
    )
    assert (result.returncode, result.stdout) == (0, "ready\n")
    assert "allocate has a limit on file sizes" in result.stderr


def test_a_plain_user_needs_nothing(runs):
    """The tree is also a moved one, since the checkout may be closed to that user."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        tree = pathlib.Path(name)
        tree.chmod(0o755)
        runs.chmod(0o1777)
        shutil.copytree(BUILD / "lib/objarena", tree / "lib/objarena")
        (tree / "bin").mkdir()
        user |= {"arenactl": shutil.copy(ARENACTL, tree / "bin"), "cwd": tree}
        sites = final_sites(ALLOCATE_SOURCE, shutil.copy(ALLOCATE, tree), "mappings", **user)
        assert sites.bytes("cut") == 14 * MiB
        assert "mount is setuid or setgid" in run("/bin/mount", "--version", **user).stderr
