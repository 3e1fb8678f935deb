# SPDX-License-Identifier: GPL-2.0
import subprocess
import sys

import pytest
from running import CHECKOUT


@pytest.fixture(scope="session", params=["3.11", "3.12", "3.13", "3.14"])
def python(request):
    if request.param == "3.11":
        return sys.executable
    command = [CHECKOUT / "tests/heap/environment", f"python={request.param}"]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode == 77:
        pytest.skip("needs micromamba or conda")
    result.check_returncode()
    return f"{result.stdout.strip()}/bin/python"
