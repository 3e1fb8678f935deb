# SPDX-License-Identifier: LGPL-2.1-or-later
"""
What the sampler runs when a program imports Ray (see ../agent.h).

The adapter's modules are loaded apart from the program's. They are not in sys.modules, where
freezegun and its like would find them. They have a copy of the built-in names, which no later mock
changes. And they import only what Ray has loaded already.
"""

import sys
from _io import FileIO

_DIRECTORY = f"{__file__.rpartition('/')[0]}/objarena_agent"

_Module = type(sys)
_package = _Module("objarena_agent")
_loaded = vars(_package)
_loaded["calls"] = globals()["calls"]


def _load(name: str) -> object:
    if name not in _loaded:
        module = _Module(f"objarena_agent.{name}")
        vars(module)["__builtins__"] = _builtins
        with FileIO(f"{_DIRECTORY}/{name}.py") as file:
            exec(compile(file.readall(), file.name, "exec"), vars(module))
        _loaded[name] = module
    return _loaded[name]


def _import(name: str, _: object, __: object, names: tuple[str, ...], level: int) -> object:
    if not level:
        return __import__(name, None, None, names)
    if name:
        return _load(name)
    for each in names:
        _load(each)
    return _package


_builtins = {**globals()["__builtins__"], "__import__": _import}
importing = vars(_load("ray_store"))["importing"]
