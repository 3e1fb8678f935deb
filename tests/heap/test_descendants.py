# SPDX-License-Identifier: GPL-2.0
"""Each way to start a program: those that the sampler cannot enter, and the environment of all."""

import os
import shutil
import subprocess

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    HERE,
    PROGRAMS,
    PYTHON,
    MiB,
    Sites,
    final_sites,
    run,
)

from environments import prefix_with

LAUNCH = PROGRAMS / "launch"
WAYS = ["execv", "execlp", "fexecve", "execveat", "posix_spawn", "posix_spawnp", "system", "popen"]


def build_with_old_glibc(program):
    root = prefix_with("sysroot_linux-64=2.17") + "/x86_64-conda-linux-gnu/sysroot"
    flags = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64"]
    flags += [f"-Wl,-rpath,{root}/lib64,--dynamic-linker,{root}/lib64/ld-linux-x86-64.so.2"]
    subprocess.run(["gcc", *flags, "-o", program, HERE / "programs/foreign.c"], check=True)


@pytest.fixture(scope="module", params=["musl", "old", "32-bit"])
def foreign(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("foreign") / request.param
    if request.param == "old":
        build_with_old_glibc(program)
    else:
        # The C library is a program too, which prints its version.
        shutil.copy(PROGRAMS / "musl" if request.param == "musl" else "/lib32/libc.so.6", program)
    return program


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def assert_as_unwatched(*command, **keywords):
    """Only arenactl itself may add to stderr."""
    alone = subprocess.run(command, capture_output=True, text=True, check=True, **keywords)
    watched = run(*command, options=["--output", "/dev/null"], **keywords)
    errors = [line for line in watched.stderr.splitlines() if not line.startswith("arenactl: ")]
    assert alone.stdout
    assert (watched.returncode, watched.stdout, errors) == (0, alone.stdout, [])
    return watched


def assert_called_untracked(foreign, result):
    why = {"musl": "uses musl", "old": "uses a glibc that is too old", "32-bit": "is a 32-bit"}
    assert f"{foreign.name} {why[foreign.name]}" in result.stderr


def test_a_foreign_command_runs_and_is_called_untracked(foreign):
    assert_called_untracked(foreign, assert_as_unwatched(foreign))


def test_a_foreign_descendant_runs_however_it_is_started(foreign):
    for way in WAYS:
        assert_called_untracked(foreign, assert_as_unwatched(LAUNCH, way, foreign))


def test_a_script_runs_whose_interpreter_is_foreign(foreign, tmp_path):
    inner = write_script(tmp_path / "inner", f"#! {foreign} argument\n")
    outer = write_script(tmp_path / "outer", f"#!{inner}")
    assert_called_untracked(foreign, assert_as_unwatched(outer))
    assert_called_untracked(foreign, assert_as_unwatched(LAUNCH, "posix_spawnp", outer))


def test_a_static_program_can_start_one_with_musl():
    assert_as_unwatched("busybox", "env", PROGRAMS / "musl")


@pytest.mark.parametrize("parent", [[PROGRAMS / "musl", "then"], ["busybox", "env"]])
def test_descendants_of_an_untracked_program_are_tracked_again(parent):
    sites = final_sites(ALLOCATE_SOURCE, "env", *parent, ALLOCATE, "teardown")
    assert sites.bytes("torn down") == 30 * MiB


@pytest.mark.parametrize("way", WAYS)
def test_a_descendant_is_tracked_however_it_is_started(way, tmp_path):
    script = write_script(tmp_path / "script", f"#!/bin/sh\nexec {ALLOCATE} teardown\n")
    assert final_sites(ALLOCATE_SOURCE, LAUNCH, way, script).bytes("torn down") == 30 * MiB


def test_a_descendant_with_many_variables_is_tracked():
    many = {f"SERVICE_{number}": "1" for number in range(5000)}
    code = f"import os\nos.execve('{ALLOCATE}', ['allocate', 'teardown'], {many})"
    result = run(PYTHON, "-S", "-", input=code, options=["--json"])
    assert Sites(result.stderr, ALLOCATE_SOURCE).bytes("torn down") == 30 * MiB


@pytest.mark.parametrize("preload", [None, "", "libm.so.6 :libjemalloc.so.2"])
def test_the_job_sees_the_environment_that_it_was_given(preload):
    given = {"A": "1"} | ({} if preload is None else {"LD_PRELOAD": preload}) | {"Z": "2"}
    given["OBJARENA_RUN_DIR"] = os.environ["OBJARENA_RUN_DIR"]
    assert_as_unwatched("/usr/bin/env", env=given)
    assert_as_unwatched("/bin/bash", "--norc", "-c", "export -p; /usr/bin/env; :", env=given)
    assert_as_unwatched(LAUNCH, "system", "/usr/bin/env | /usr/bin/sort", env=given)


@pytest.mark.parametrize("way", ["system", "popen"])
def test_a_shell_gets_its_command_as_it_was_written(way):
    command = """echo "$0" $# 'a  b' \\' "'"\necho $PPID $(/bin/cat /proc/$PPID/comm) | """
    assert_as_unwatched(LAUNCH, way, command + "/usr/bin/cut -d' ' -f2")
    assert run(LAUNCH, way, "exit 42").returncode == 42
    assert_as_unwatched(LAUNCH, way, "echo long " + "''" * 30000)


def test_an_allocator_is_preloaded_by_a_job_that_does_so_only_if_nothing_else_is():
    """Ray decides so for its own processes."""
    code = """if True:
        import os, subprocess
        os.environ.setdefault("LD_PRELOAD", "libjemalloc.so.2")
        subprocess.run(["grep", "-om1", "libjemalloc", "/proc/self/maps"])"""
    assert_as_unwatched(PYTHON, "-S", "-c", code)


def test_starting_programs_by_vfork_takes_no_more_and_more_memory():
    code = """if True:
        import subprocess
        def size_after(count):
            for _ in range(count):
                subprocess.run("true")
            return int(open("/proc/self/statm").read().split()[0])
        print(-size_after(5) + size_after(100))"""
    assert int(run(PYTHON, "-S", "-c", code).stdout) * os.sysconf("SC_PAGESIZE") < 2 * MiB


def test_a_shell_is_started_while_another_thread_unsets_variables():
    """The kernel may refuse such an environment, but the caller lives."""
    code = """if True:
        import os, threading, time
        def unset():
            for name in names:
                os.unsetenv(name)
                time.sleep(0.00005)
        names = [f"NAME_{number}" for number in range(2000)]
        os.environ.update(dict.fromkeys(names, "1"))
        thread = threading.Thread(target=unset)
        thread.start()
        while thread.is_alive():
            os.system(":")"""
    assert run(PYTHON, "-S", "-c", code).returncode == 0
