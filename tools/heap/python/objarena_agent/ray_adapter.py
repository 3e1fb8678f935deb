# SPDX-License-Identifier: LGPL-2.1-or-later
"""The adapter's every use of Ray's private interfaces, as checked for the SUPPORTED versions."""

import sys
from _thread import _local
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from posix import environ, putenv
from sys import _getframe, modules
from types import SimpleNamespace
from typing import Any, NamedTuple

from . import calls, ray_sites
from .ray_sites import Call

SUPPORTED = ("2.54",)

# ray/__init__.py imports these: when it has its version but not yet its C++ core, and near its end.
BEFORE_CORE, AFTER_CORE = "ray._raylet", "ray.internal"

AGENT_DIRECTORY = _getframe().f_code.co_filename.rsplit("/", 2)[0] + "/"

_RECORD_SITES = b"RAY_record_ref_creation_sites"
_OWN_FILES = ("_private/", "_common/", "util/tracing/", "actor.py", "remote_function.py")
_NEEDED = (
    "ray._private.worker:Worker.put_object",
    "ray._private.worker:Worker.get_objects",
    "ray._private.worker:global_worker",
    "ray._private.worker:disconnect",
    "ray._private.worker:_post_init_hooks",
    "ray._private.serialization:SerializationContext.deserialize_objects",
    "ray.remote_function:RemoteFunction._remote",
    "ray.actor:ActorClass._remote",
    "ray.actor:ActorHandle._actor_method_call",
    "ray.exceptions:ObjectLostError",
    "ray._raylet:inspect",
    "ray._raylet:ObjectRef.call_site",
    "ray._raylet:ObjectRef.owner_address",
    "ray._raylet:ObjectRefGenerator",
    "ray._raylet:AuthenticationTokenLoader.get_token_for_http_header",
    "google.protobuf:__path__",
)

# An object's id begins with that of the task that makes it.
_TASK_ID = slice(0, 24)
_MOST_GENERATORS = 4096

_PUT, _GET = Call("put"), Call("get")
_current = _local()
_generator_sites: dict[bytes, str] = {}

# What check() found, by its last name. The program may replace Ray's own later.
_ray = SimpleNamespace()


class Raylet(NamedTuple):
    """What the listing needs to ask this node's."""

    address: tuple[str, str]
    token: str
    protobuf_path: str


def _setting(name: bytes, default: bytes) -> bytes:
    return environ.get(name, default).lower()


def prepare() -> str | None:
    """Switches Ray's recording of sites on, or says why not."""
    version = str(getattr(modules.get("ray._version"), "version", "of an unknown version"))
    tried = _setting(b"OBJARENA_TRY_RAY", b"").decode(errors="replace")
    if ".".join(version.split(".")[:2]) not in (*SUPPORTED, tried):
        return (
            f"this is Ray {version}, and only {', '.join(SUPPORTED)} is known to work "
            "(to try it anyway, set OBJARENA_TRY_RAY to its MAJOR.MINOR)"
        )
    if _setting(_RECORD_SITES, b"1") not in (b"1", b"true"):
        return f"{_RECORD_SITES.decode()} is switched off (unset it)"
    putenv(_RECORD_SITES, b"1")
    return None


def check() -> str | None:
    """Says what this Ray lacks, before anything of it is changed."""
    for needed in _NEEDED:
        module, _, path = needed.partition(":")
        found = modules.get(module)
        for name in path.split("."):
            found = getattr(found, name, None)
            setattr(_ray, name, found)
        if found is None:
            return f"this Ray differs from the one that is known (it has no {module}.{path})"
    return None


def directory() -> str:
    return modules["ray"].__path__[0]


@lru_cache(maxsize=8192)
def _is_users(file: str) -> bool:
    return calls.is_users(ray_sites.as_bytes(file.partition("\0")[0]))


def _hide_adapter(error: BaseException) -> None:
    """Takes the adapter's frames off the top of the traceback. Follow it with a bare `raise`."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_code.co_filename.startswith(AGENT_DIRECTORY):
        traceback = traceback.tb_next
    # Its class may refuse an assignment, as a frozen dataclass does.
    BaseException.with_traceback(error, traceback)


def _before(owner: Any, name: str, hook: Callable[..., Call | None]) -> None:
    """Has `hook` see each call's arguments. If it describes the call, that gets a site."""
    original = getattr(owner, name)
    not_callers = (AGENT_DIRECTORY, *(f"{directory()}/{file}" for file in _OWN_FILES))

    @wraps(original)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        outer = getattr(_current, "frame", None)
        try:
            call = hook(*arguments, **options)
            if not call:
                return original(*arguments, **options)
            site = ray_sites.site_at(_getframe().f_back, call, _is_users, not_callers)
            text = ray_sites.encode(site)
            _current.frame = _frame_with(text)
            result = original(*arguments, **options)
            if call is not _GET and not options.get("_tensor_transport"):
                _label(result, call, ray_sites.as_recorded(text))
            return result
        except BaseException as error:
            _hide_adapter(error)
            raise
        finally:
            _current.frame = outer

    setattr(owner, name, wrapper)


def _label(result: Any, call: Call, site: str) -> None:
    """Unlike a task's, the references from a put or a generator do not carry their site."""
    if type(result) is _ray.ObjectRefGenerator:
        if len(_generator_sites) >= _MOST_GENERATORS:
            _generator_sites.clear()
        _generator_sites[result._generator_ref.binary()[_TASK_ID]] = site
    elif type(result) is _ray.ObjectRef and call is _PUT:
        result.__init__(result.binary(), result.owner_address(), site, skip_adding_local_ref=True)


def site_of(reference: Any) -> str | None:
    return reference.call_site() or _generator_sites.get(reference.binary()[_TASK_ID])


def _frame_with(text: str) -> SimpleNamespace:
    code = SimpleNamespace(co_filename=text, co_name=ray_sites.FUNCTION)
    return SimpleNamespace(f_code=code, f_lineno=ray_sites.LINE, f_back=None)


def _taken(args: Any, kwargs: Any) -> tuple[str, ...]:
    values = (*(args or ()), *(kwargs or {}).values())
    return ray_sites.digests(each.call_site() for each in values if type(each) is _ray.ObjectRef)


def _task(function: Any, args: Any = None, kwargs: Any = None, *_: Any, **options: Any) -> Call:
    name = function._function_name.rpartition(".")[2]
    return Call("task", name, options.get("max_retries") != 0, _taken(args, kwargs))


def _actor(actor: Any, args: Any = None, kwargs: Any = None, *_: Any, **__: Any) -> Call:
    return Call("actor", actor.__ray_metadata__.class_name, False, _taken(args, kwargs))


def _method(
    actor: Any, method_name: str, args: Any = None, kwargs: Any = None, *_: Any, **options: Any
) -> Call:
    kind = actor._ray_actor_creation_function_descriptor.class_name.rpartition(".")[2]
    retried = bool(options.get("max_task_retries"))
    return Call("method", f"{kind}.{method_name}", retried, _taken(args, kwargs))


def record_sites(making: Callable[[], None]) -> None:
    """
    For each object's site, Ray's core asks `inspect` for the current frame, and now gets one whose
    file is our text. No Python code may run there: the core would drop a KeyboardInterrupt.
    """

    def maker(describe: Callable[..., Call]) -> Callable[..., Call]:
        def hook(*arguments: Any, **options: Any) -> Call:
            making()
            return describe(*arguments, **options)

        return hook

    _before(_ray.Worker, "put_object", maker(lambda *_, **__: _PUT))
    _before(_ray.Worker, "get_objects", lambda *_, **__: _GET)
    _before(_ray.RemoteFunction, "_remote", maker(_task))
    _before(_ray.ActorClass, "_remote", _actor)
    _before(_ray.ActorHandle, "_actor_method_call", maker(_method))
    current_frame = partial(getattr, _current, "frame", None)
    inspect = SimpleNamespace(**{**vars(_ray.inspect), "currentframe": current_frame})
    vars(modules["ray._raylet"])["inspect"] = inspect
    if _RECORD_SITES not in environ:
        # Its message would otherwise differ from that of a program that runs alone.
        _ray.ObjectLostError.call_site = property(lambda error: "", lambda error, text: None)


def on_fetch(least_bytes: int, hook: Callable[[list[tuple[bytes, str, Any]]], None]) -> None:
    """Calls `hook` with the id, site and buffer of each large object that is about to be read."""

    def fetching(
        context: object, serialized_ray_objects: Any, object_refs: Any, *_: Any, **__: Any
    ) -> None:
        large = [
            (reference.binary(), reference.call_site(), stored[0])
            for reference, stored in zip(object_refs, serialized_ray_objects, strict=False)
            if type(reference) is _ray.ObjectRef and getattr(stored[0], "size", 0) >= least_bytes
        ]
        if large:
            hook(large)

    _before(_ray.SerializationContext, "deserialize_objects", fetching)


def on_driver(connected: Callable[[], None], disconnecting: Callable[[], None]) -> None:
    _ray._post_init_hooks.append(connected)
    _before(modules["ray._private.worker"], "disconnect", lambda *_, **__: disconnecting())


def reference_type() -> Any:
    return _ray.ObjectRef


def job() -> bytes:
    """Empty if this process has left its job, as an object is read at its very end."""
    core = getattr(_ray.global_worker, "core_worker", None)
    return bytes(core.get_current_job_id().binary()) if core else b""


def cluster() -> str:
    """Each one counts its jobs from 1. Empty if this process has left it."""
    return str(getattr(_ray.global_worker.node, "session_name", ""))


def raylet() -> Raylet | str:
    """This node's, or why it cannot be asked."""
    node, token = _ray.global_worker.node, ""
    if _setting(b"RAY_USE_TLS", b"0") in (b"1", b"true"):
        return "it cannot be listed over TLS (unset RAY_USE_TLS)"
    if not hasattr(node, "node_manager_port") or not sys.executable:
        return "this driver has no node, or no Python of its own to list it with"
    if _setting(b"RAY_AUTH_MODE", b"disabled") != b"disabled":
        header = _ray.AuthenticationTokenLoader.instance().get_token_for_http_header()
        token = "".join(header.values())
    address = (str(node.node_ip_address), str(node.node_manager_port))
    return Raylet(address, token, _ray.__path__[0].rsplit("/", 2)[0])
