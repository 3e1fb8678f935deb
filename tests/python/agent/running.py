# SPDX-License-Identifier: GPL-2.0
"""Runs programs under the real `arenactl run`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
IN_GUEST = "OBJARENA_GUEST" in os.environ
ARENACTL = shutil.which("arenactl") if IN_GUEST else CHECKOUT / "build/bin/arenactl"


def write(directory, program, name="job.py"):
    path = directory / name
    path.write_text(textwrap.dedent(program))
    return path


def line_of(path, comment):
    (line,) = (n for n, text in enumerate(path.read_text().splitlines(), 1) if comment in text)
    return line


def run(*arguments, flags=("--json", "--all"), python=sys.executable, **variables):
    """Returns the finished process and the report. A fault of the agent's fails the test."""
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="run", ignore_cleanup_errors=True) as directory:
        report = Path(directory, "report")
        environment = os.environ | variables
        environment |= {
            "OBJARENA_LIBRARY_CODE": str(CHECKOUT / "tests/python/local_ray"),
            "RAY_TMPDIR": directory,
            "HOME": directory,
        }
        command = [ARENACTL, "run", *flags, "--output", report, "--", python, *arguments]
        done = subprocess.run(
            command, env=environment, capture_output=True, errors="surrogateescape", timeout=500
        )
        logs = [log.read_text(errors="replace") for log in Path(directory).glob("**/logs/*.err")]
        for text in (done.stderr, *logs):
            assert "objarena_agent" not in text, text
        text = report.read_text(errors="surrogateescape")
    return done, json.loads(text) if "--json" in flags else text


def verdict_at(report, path, comment, store="heap"):
    """A line with a comprehension has two sites, if a passing object happens to be sampled."""
    place = (str(path), line_of(path, comment), store)
    verdicts = [
        each
        for each in report["verdicts"]
        if (each["site"]["file"], each["site"]["line"], each["store"]["kind"]) == place
    ]
    return max(verdicts, key=lambda each: each["peak_bytes"])
