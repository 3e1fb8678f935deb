#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""
Usage: tests/upstream/compare.py [WORD...]

Runs CPython's and NumPy's own tests alone and under `arenactl run`, and fails if an outcome
differs. WORDs choose among the suites. Their output goes to build/upstream/.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ARENACTL = CHECKOUT / "build/bin/arenactl"
LOGS = CHECKOUT / "build/upstream"
TIMEOUT = 1800
LEAST_SEARCHES = 2

SUITES = {
    "signal": ("unittest", "test.test_signal"),
    "threading": ("unittest", "test.test_threading"),
    "gc": ("unittest", "test.test_gc"),
    "subprocess": ("unittest", "test.test_subprocess"),
    "multiprocessing_fork": ("unittest", "test.test_multiprocessing_fork"),
    "multiprocessing_forkserver": ("unittest", "test.test_multiprocessing_forkserver"),
    "multiprocessing_spawn": ("unittest", "test.test_multiprocessing_spawn"),
    "asyncio": ("unittest", "test.test_asyncio"),
    "mmap": ("unittest", "test.test_mmap"),
    "mock": ("unittest", "unittest.test.testmock"),
    "numpy_core": ("pytest", "numpy.core"),
    "numpy_lib": ("pytest", "numpy.lib"),
}

# Some tests look up names and open sockets, so they get loopback and no other network.
UNPRIVILEGED = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
OFFLINE = ["unshare", "--net", *UNPRIVILEGED, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def item_counts(node):
    """The lengths that a report gives for the growing list. Each search finds another."""
    if isinstance(node, dict) and "suite.hoard" in (node.get("name"), node.get("path")):
        return {node.get("count", node.get("items"))}
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return set().union(*map(item_counts, children))


def ask_for_keepers(environment):
    command = [*OFFLINE, ARENACTL, "stat", "--keepers", "--json"]
    answer = subprocess.run(command, env=environment, capture_output=True).stdout
    return item_counts(json.loads(answer or "null"))


def run(name, watched):
    """Returns each test's outcomes, and how many searches were seen to find the list."""
    stem = LOGS / f"{name}.{'watched' if watched else 'alone'}"
    outcomes, counts = Path(f"{stem}.json"), set()
    outcomes.unlink(missing_ok=True)
    command = [sys.executable, Path(__file__).resolve().with_name("suite.py"), *SUITES[name]]
    if watched:
        command = [ARENACTL, "run", "--output", f"{stem}.report", "--", *command]
    with tempfile.TemporaryDirectory() as scratch, open(f"{stem}.log", "w") as log:
        os.mkdir(f"{scratch}/work")
        environment = os.environ | {
            "OBJARENA_RUN_DIR": scratch,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        job = subprocess.Popen(
            ["timeout", "--signal=KILL", str(TIMEOUT), *OFFLINE, *command, outcomes],
            cwd=f"{scratch}/work",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        while job.poll() is None:
            time.sleep(1)
            counts |= ask_for_keepers(environment) if watched else set()
    if job.returncode:
        raise ChildProcessError(f"it ended with status {job.returncode} (see {stem}.log)")
    return json.loads(outcomes.read_text()), len(counts)


def compare(name):
    """Prints a line about the suite, and returns what is wrong."""
    try:
        alone, _ = run(name, watched=False)
        watched, searches = run(name, watched=True)
    except ChildProcessError as error:
        return [str(error)]
    passed = sum(seen == ["passed"] for seen in alone.values())
    failed = sum("failed" in seen for seen in alone.values())
    print(
        f"{name}: {len(alone)} tests, of which {passed} pass and {failed} fail alone; "
        f"{searches} searches for the keeper",
        flush=True,
    )
    faults = [
        f"{test}: {alone.get(test)} alone, but {watched.get(test)} when watched"
        for test in sorted(alone.keys() | watched.keys())
        if alone.get(test) != watched.get(test)
    ]
    if not passed:
        faults.append("no test passed")
    if searches < LEAST_SEARCHES:
        faults.append("the keeper was not searched for while the tests ran")
    return faults


def main(words):
    names = [name for name in SUITES if not words or any(word in name for word in words)]
    if not names:
        sys.exit(f"no suite matches (choose from: {' '.join(SUITES)})")
    LOGS.mkdir(parents=True, exist_ok=True)
    failed = 0
    for name in names:
        faults = compare(name)
        failed += bool(faults)
        for fault in faults:
            print(f"FAILED {name}: {fault}", flush=True)
    print(f"{len(names) - failed} passed, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main(sys.argv[1:])
