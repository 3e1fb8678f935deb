# SPDX-License-Identifier: GPL-2.0
import pathlib
import shutil
import tempfile

import pytest
from tracking import PYTHON

from environments import prefix_with


@pytest.fixture(autouse=True)
def runs(monkeypatch):
    """Where a test's runs publish. None may leave anything there."""
    directory = pathlib.Path(tempfile.mkdtemp(dir="/dev/shm"))
    monkeypatch.setenv("OBJARENA_RUN_DIR", str(directory))
    yield directory
    left = list(directory.iterdir())
    shutil.rmtree(directory)
    assert not left


@pytest.fixture(scope="session", params=["3.11", "3.12", "3.13", "3.14"])
def python(request):
    if request.param == "3.11":
        return PYTHON
    return prefix_with(f"python={request.param}") + "/bin/python"
