# SPDX-License-Identifier: GPL-2.0
"""Tracking survives what a job does to the run's directory. What cannot be seen is no all-clear."""

import json
import os
import pathlib
import shlex
import shutil
import subprocess
import tempfile

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    ARENACTL,
    BUILD,
    JOBS,
    PROGRAMS,
    PYTHON,
    TIMEOUT,
    MiB,
    Sites,
    eventually,
    look,
    run,
    started,
)

INCONCLUSIVE = 5
LEAK = JOBS / "leak.py"
EMPTY = 'rm -rf "$OBJARENA_RUN_DIR"/* 2>/dev/null'
FILL = 'cat /dev/zero >"$OBJARENA_RUN_DIR"/filler 2>/dev/null'


def report_in(text):
    return json.loads(text[text.index("{") :])


def on_small_filesystem(*command):
    script = 'mount -t tmpfs -o size=20M none "$OBJARENA_RUN_DIR" && exec "$@"'
    arguments = ["unshare", "-rm", "sh", "-c", script, "sh", ARENACTL, "run", "--json", *command]
    return subprocess.run(arguments, input="", capture_output=True, text=True, timeout=TIMEOUT)


def test_a_child_that_starts_after_the_directory_was_removed_is_tracked():
    result = run("sh", "-c", f"{EMPTY}; {ALLOCATE} large; :", options=["--json"])
    assert Sites(result.stderr, ALLOCATE_SOURCE).bytes("valloc") == 10 * MiB
    assert report_in(result.stderr)["unseen"] == []


def test_a_process_that_removes_its_own_file_at_once_is_tracked():
    code = """if True:
        import glob, os
        for path in glob.glob(os.environ["OBJARENA_RUN_DIR"] + "/*/*.heap"):
            os.unlink(path)
        held = bytes(9 << 20)
        os._exit(0)"""
    result = run(PYTHON, "-S", "-c", code, options=["--json"])
    assert Sites(result.stderr, None).all[0]["bytes"] >= 9 * MiB


def test_an_idle_process_stays_in_sight_of_every_reader(runs):
    with started(ALLOCATE, "large", options=["--json"]) as job:
        eventually(lambda: list(runs.glob("*/*.snapshot"))[1:])
        subprocess.run(EMPTY, shell=True)
        eventually(lambda: list(runs.glob("*/run")) and list(runs.glob("*/*.heap")))
        assert look(job, ALLOCATE_SOURCE).bytes("valloc") == 10 * MiB
        report = job.communicate()[1]
    assert Sites(report, ALLOCATE_SOURCE).bytes("valloc") == 10 * MiB


def test_a_leak_is_found_with_its_keeper_after_the_directory_was_emptied(runs):
    def holder():
        if list(runs.glob("*/run")):
            return next((site["holder"] for site in look(job, LEAK).find("leak")), None)

    with started(PYTHON, LEAK) as job:
        subprocess.run(EMPTY, shell=True)
        assert eventually(holder)["name"] == "Env.history"


def test_a_child_that_starts_on_a_full_filesystem_is_tracked():
    result = on_small_filesystem("sh", "-c", f"{FILL}; {ALLOCATE} large; :")
    assert Sites(result.stderr, ALLOCATE_SOURCE).bytes("valloc") == 10 * MiB
    assert report_in(result.stderr)["unseen"] == []


def test_sites_keep_their_names_when_the_filesystem_runs_full():
    code = f"""if True:
        import os
        os.system({FILL!r})
        held = []
        for i in range(300):
            exec(compile("held.append(bytes(1 << 17))", f"/{{i:0100}}.py", "exec"))"""
    result = on_small_filesystem(PYTHON, "-S", "-c", code)
    assert result.returncode == 0
    files = {site["site"]["file"] for site in Sites(result.stderr, None).all}
    assert files >= {f"/{i:0100}.py" for i in range(300)}


def test_keepers_that_have_nowhere_to_go_are_missed_aloud(runs):
    code = """if True:
        import time
        print(flush=True)
        input()
        held = []
        for _ in range(100):
            held.append(bytes(1 << 19))
            time.sleep(0.02)"""
    with started(PYTHON, "-S", "-c", code, options=["--json"]) as job:
        eventually(lambda: shutil.rmtree(runs, ignore_errors=True) or not runs.exists())
        report = job.communicate("\n")[1]
    runs.mkdir()
    assert Sites(report, None).all[0]["bytes"] >= 50 * MiB
    assert "its keepers are missing" in report_in(report)["unseen"][0]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_program_that_root_starts_as_another_user_is_tracked():
    with tempfile.TemporaryDirectory() as name:
        tree = pathlib.Path(name)
        tree.chmod(0o755)
        shutil.copytree(BUILD / "lib/objarena", tree / "lib/objarena")
        (tree / "bin").mkdir()
        command = ["setpriv", "--reuid=65534", shutil.copy(ALLOCATE, tree), "large"]
        result = run(*command, options=["--json"], arenactl=shutil.copy(ARENACTL, tree / "bin"))
    assert Sites(result.stderr, None).total() > 60 * MiB


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_user_cannot_join_a_run_with_its_key():
    with tempfile.TemporaryDirectory() as name:
        tree = pathlib.Path(name)
        tree.chmod(0o755)
        shutil.copytree(BUILD / "lib/objarena", tree / "objarena")
        script = r"tr '\0' '\n' </proc/$$/environ | grep ^OBJARENA_HEAP_RUN=; read _"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [ARENACTL, "run", "--json", "--", "sh", "-c", script]
        with subprocess.Popen(command, text=True, **pipes) as job:
            variables = [
                job.stdout.readline().strip(),
                f"LD_PRELOAD={tree}/objarena/libobjarena-heap.so",
            ]
            stranger = ["env", *variables, shutil.copy(ALLOCATE, tree), "large"]
            subprocess.run(["setpriv", "--reuid=65534", *stranger], input=b"", check=True)
            report = job.communicate("\n")[1]
    assert Sites(report, None).total() < MiB


def python(code):
    return shlex.join([PYTHON, "-S", "-c", code])


def assert_no_all_clear(result, cause):
    first, *rest = result.splitlines()
    assert "not seen whole" in first, result
    assert cause in " ".join([first, *rest]), result


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"{PROGRAMS}/static errno", "static is linked statically"),
        (f"env OBJARENA_HEAP_RUN= {ALLOCATE} errno", "allocate was left out"),
        (f"{PROGRAMS}/musl", "musl uses musl"),
        (f"(ulimit -f 1000; {ALLOCATE} errno)", "allocate has a limit on file sizes"),
        (f"{PROGRAMS}/other_python", "Python 3.9.2 is not CPython"),
        (f"{PROGRAMS}/late_python -S -c 'held = bytes(9 << 20)'", "loaded by dlopen"),
        (python("import mmap; held = [mmap.mmap(-1, 1) for _ in range(17000)]"), "tables ran full"),
        (f"{PROGRAMS}/launch wordexp '$(echo a)'", "sh was started by wordexp()"),
        (python("import os; os.system(': ' + 2 * 20000 * chr(39))"), "sh was given too long"),
    ],
    ids=[
        "static",
        "left out",
        "musl",
        "file size",
        "other Python",
        "late Python",
        "full table",
        "wordexp",
        "long command",
    ],
)
def test_a_brief_descendant_that_was_not_seen_is_in_the_first_line(script, cause):
    result = run("sh", "-c", f"{script}; :", options=["--fail-on", "leak"])
    assert result.returncode == INCONCLUSIVE
    assert_no_all_clear(result.stderr, cause)


def unseen_by(job):
    command = [ARENACTL, "leaks", "--run", str(job.pid), "--for", "1ms", "--json"]
    return json.loads(subprocess.check_output(command, timeout=TIMEOUT))["unseen"]


def test_memory_from_raw_system_calls_is_missed_aloud_also_to_other_readers():
    with started(ALLOCATE, "raw_mapping") as job:
        eventually(lambda: unseen_by(job))
        assert_no_all_clear(job.communicate()[1], "neither malloc() nor mmap()")


def test_a_descendant_that_cannot_reach_the_run_is_noticed():
    hide = f'mount -t tmpfs none "$OBJARENA_RUN_DIR" && exec {ALLOCATE} raw_mapping'
    with started("unshare", "-rmn", "sh", "-c", hide) as job:
        eventually(lambda: unseen_by(job))
        assert_no_all_clear(job.communicate()[1], "could not reach the run")


def test_a_program_that_a_thread_starts_by_a_raw_system_call_is_noticed(tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\nexec {ALLOCATE} raw_mapping\n")
    script.chmod(0o755)
    code = f"""if True:
        import subprocess, threading
        command = ["{PROGRAMS}/launch", "syscall", "{script}"]
        threading.Thread(target=subprocess.run, args=[command]).start()"""
    with started(PYTHON, "-S", "-c", code) as job:
        eventually(lambda: unseen_by(job))
        assert_no_all_clear(job.communicate()[1], "allocate ran without the sampler")


def test_words_that_start_no_command_are_seen_whole():
    result = run(PROGRAMS / "launch", "wordexp", "$HOME $((1 + 1))", options=["--json"])
    assert (result.returncode, report_in(result.stderr)["unseen"]) == (0, [])


def test_a_descendant_that_outlives_the_command_is_no_all_clear(tmp_path):
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "up")
    script = "sh -c 'echo >up; read line <go' >/dev/null 2>&1 & read line <up"
    result = run("sh", "-c", script, cwd=tmp_path)
    (tmp_path / "go").write_text("\n")
    assert_no_all_clear(result.stderr, "sh still ran when the command ended")


def test_an_ordinary_job_is_seen_whole():
    code = """if True:
        import ctypes.util, multiprocessing, subprocess
        ctypes.util.find_library("c")
        subprocess.run("true", env={"PATH": "/bin"})
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.map(bytes, [1 << 20])"""
    result = run(PYTHON, "-c", code, options=["--json"])
    assert (result.returncode, report_in(result.stderr)["unseen"]) == (0, [])
