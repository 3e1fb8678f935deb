# SPDX-License-Identifier: GPL-2.0
import sys

import pytest

from environments import prefix_with


@pytest.fixture(scope="session", params=["3.11", "3.12", "3.13", "3.14"])
def python(request):
    if request.param == "3.11":
        return sys.executable
    return prefix_with(f"python={request.param}") + "/bin/python"
