# SPDX-License-Identifier: GPL-2.0
"""Runs programs under `arenactl run`, and finds their marked lines in what it reports."""

import contextlib
import json
import os
import pathlib
import re
import shutil
import subprocess
import time

MiB = 1 << 20
HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
ARENACTL = shutil.which("arenactl") if "OBJARENA_GUEST" in os.environ else BUILD / "bin/arenactl"
PROGRAMS = BUILD / "tests/heap"
ALLOCATE = PROGRAMS / "allocate"
ALLOCATE_SOURCE = HERE / "programs/allocate.c"
JOBS = HERE / "jobs"
PYTHON = "/usr/bin/python3"
TIMEOUT = 300


def line_of(source, mark):
    lines = pathlib.Path(source).read_text().splitlines()
    pattern = re.compile(rf"(# {mark}|/\* {mark} \*/)$")
    (number,) = (number for number, line in enumerate(lines, 1) if pattern.search(line))
    return number


class Sites:
    def __init__(self, text, source):
        self.all = json.loads(text[text.index("{") :])["verdicts"]
        self.source = source

    def find(self, mark):
        place = (str(self.source), line_of(self.source, mark))
        return [site for site in self.all if (site["site"]["file"], site["site"]["line"]) == place]

    def __getitem__(self, mark):
        assert self.find(mark), f"no site '{mark}' among {[site['site'] for site in self.all]}"
        return max(self.find(mark), key=lambda site: site["bytes"])

    def bytes(self, mark):
        return sum(site["bytes"] for site in self.find(mark))

    def total(self):
        return sum(site["bytes"] for site in self.all)


def run(*command, options=(), arenactl=ARENACTL, **keywords):
    keywords.setdefault("input", "")
    return subprocess.run(
        [arenactl, "run", *options, "--", *command],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        **keywords,
    )


def final_sites(source, *command, **keywords):
    result = run(*command, options=["--json"], **keywords)
    assert result.returncode == 0, result.stderr
    return Sites(result.stderr, source)


@contextlib.contextmanager
def started(*command, options=(), **keywords):
    """The command prints a line when it is ready, and ends with its input."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    arguments = [ARENACTL, "run", *options, "--", *command]
    with subprocess.Popen(arguments, text=True, **pipes, **keywords) as job:
        try:
            job.greeting = job.stdout.readline()
            assert job.greeting, job.stderr.read()
            yield job
            if job.returncode is None:
                job.communicate(timeout=TIMEOUT)
        finally:
            job.kill()


def look(job, source=None, length="1ms"):
    command = [ARENACTL, "leaks", "--run", str(job.pid), "--for", length, "--json"]
    return Sites(subprocess.check_output(command, text=True, timeout=TIMEOUT), source)


def live_sites(source, *command, **keywords):
    with started(*command, **keywords) as job:
        sites = look(job, source)
    assert job.returncode == 0
    return sites


def recorded_sites(recording):
    command = [ARENACTL, "leaks", "--from", recording, "--json", "--patience", "2s"]
    text = subprocess.run(command, capture_output=True, text=True).stdout
    return Sites(text, None).all if text else []


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT / 3
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def state_of(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def children_of(pid):
    return [
        int(word) for word in pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ]
