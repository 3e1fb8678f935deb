# SPDX-License-Identifier: GPL-2.0
"""
Usage: suite.py unittest|pytest MODULE OUTCOMES

Runs another project's tests while a list grows, and writes each test's outcomes to a JSON file.
"""

import collections
import json
import sys
import time
import unittest

# A short suite is repeated, so that the watcher has time to search for the keeper.
LEAST_SECONDS = 10
BYTES_PER_SECOND = 1 << 20
BLOCK_BYTES = 64 << 10

clock = time.monotonic
started = clock()
hoard = []
outcomes = collections.defaultdict(set)


def grow():
    """Runs between tests: a thread or a signal of ours would itself disturb them."""
    while len(hoard) * BLOCK_BYTES < (8 + clock() - started) * BYTES_PER_SECOND:
        hoard.append(bytearray(BLOCK_BYTES))


class UnittestResult(unittest.TextTestResult):
    def startTest(self, test):
        grow()
        super().startTest(test)

    def addSuccess(self, test):
        outcomes[test.id()].add("passed")
        super().addSuccess(test)


def run_unittest(module):
    tests = unittest.defaultTestLoader.loadTestsFromName(module)
    result = unittest.TextTestRunner(resultclass=UnittestResult, verbosity=2).run(tests)
    for outcome, tests in (
        ("failed", result.failures + result.errors),
        ("skipped", result.skipped + result.expectedFailures),
    ):
        for test, _ in tests:
            outcomes[getattr(test, "test_case", test).id()].add(outcome)


class PytestPlugin:
    @staticmethod
    def pytest_runtest_logreport(report):
        grow()
        if report.when == "call" or not report.passed:
            outcomes[report.nodeid].add(report.outcome)


def run_pytest(module):
    import pytest

    options = ["-q", "-p", "no:cacheprovider", "-m", "not slow", "--pyargs", module]
    pytest.main(options, plugins=[PytestPlugin])


if __name__ == "__main__":
    runner, module, path = sys.argv[1:]
    del sys.argv[1:]
    while clock() - started < LEAST_SECONDS:
        {"unittest": run_unittest, "pytest": run_pytest}[runner](module)
    with open(path, "w") as file:
        json.dump({test: sorted(seen) for test, seen in outcomes.items()}, file)
