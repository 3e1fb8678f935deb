# SPDX-License-Identifier: GPL-2.0
"""Small environments of conda-forge's, for tests that need another Python or C library."""

import subprocess
from pathlib import Path

import pytest

MAKE = Path(__file__).resolve().parents[2] / "heap/environment"
UNAVAILABLE = 77


def prefix_with(package):
    """Skips the test if the environment cannot be had."""
    result = subprocess.run([MAKE, package], stdout=subprocess.PIPE, text=True)
    if result.returncode == UNAVAILABLE:
        pytest.skip("needs micromamba or conda")
    result.check_returncode()
    return result.stdout.strip()
