"""Runs a flytekit command in a forked interpreter, as if that interpreter had just been started.

Wherever the task could tell the difference, the command is declined and gets a fresh interpreter.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import gc
import importlib
import itertools
import os
import shutil
import sys
import sysconfig
import tarfile
import tempfile
import threading
import types
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NoReturn

import turboprop_links as links
import turboprop_stores as stores
from turboprop_plugins import has_threads, loading_plugins
from turboprop_request import Request

FAST_WRAPPER = "pyflyte-fast-execute"
ENTRY_POINTS = {
    "pyflyte-execute": "execute_task_cmd",
    "pyflyte-map-execute": "map_execute_task_cmd",
}

# What flytekit imports in the course of every task.
IMPORTED_LATER = (
    "concurrent.futures.thread",
    "flytekit.core.array_node_map_task",
    "fsspec.implementations.local",
)

# Variables that the loader, the interpreter or a native library reads before any Python code runs.
READ_AT_START = (
    "PYTHON",
    "LD_",
    "DYLD_",
    "LC_",
    "LANG",
    "TZ",
    "MALLOC",
    "GLIBC_",
    "GRPC_",
    "OPENSSL_",
)
# The same for numpy's and pyarrow's libraries, which are loaded only if a plugin imports them.
READ_BY_NUMPY = ("OMP_", "OPENBLAS_", "GOTO_", "MKL_", "NPY_", "ARROW_")
# Variables that a library finds by going through the whole environment when it is imported.
SCANNED_AT_IMPORT = ("FSSPEC_",)
# Variables whose effect `_renew_flytekit` brings up to date, or that flytekit reads again on use.
RENEWED = (
    "TMPDIR",
    "PWD",
    "_TURBOPROP_",
    "FLYTE_INTERNAL_",
    "FLYTE_SECRETS_",
    "FLYTE_PLATFORM_",
)

# In the task's code, these would have been found while the interpreter or flytekit was starting.
FOUND_AT_START = (
    "flytekit.config",
    "sitecustomize.py",
    "usercustomize.py",
    ".dist-info",
    ".egg-info",
)


class Sources:
    """The files that this interpreter was made from, as they are now."""

    def __init__(self) -> None:
        # Nobody edits the packages of a warm pod's image, and there are thousands of files.
        self._paths = _sources(with_modules=stores.STORE_VARIABLE not in os.environ)
        self._versions = _versions(self._paths)

    def have_changed(self) -> bool:
        return _versions(self._paths) != self._versions


def is_flytekit_command(argv: list[str]) -> bool:
    return argv[0] in (FAST_WRAPPER, *ENTRY_POINTS)


class WarmInterpreter:
    def __init__(self, deferred_plugins: Collection[str]) -> None:
        """Imports flytekit, and raises if that leaves the process unsafe to fork."""
        self._env = dict(os.environ)
        with (
            _recording_environment() as self._read_at_import,
            loading_plugins(deferred_plugins) as self._deferred_plugins,
        ):
            self._entrypoint = importlib.import_module("flytekit.bin.entrypoint")
            for name in IMPORTED_LATER:
                importlib.import_module(name)
            sys.modules[
                "flytekit.core.type_engine"
            ].TypeEngine.lazy_import_transformers()
        if stores.STORE_VARIABLE in os.environ:
            stores.preload(os.environ[stores.STORE_VARIABLE])
        self._set_at_import = dict(os.environ.items() - self._env.items())
        if has_threads():
            names = ", ".join(thread.name for thread in threading.enumerate()[1:])
            raise RuntimeError(
                "something other than a plugin started a thread, which a fork would lack: "
                + (names or "one of a native library")
            )
        self._scripts = _scripts_folder()
        self._packages = {name.partition(".")[0] for name in sys.modules}
        self._packages.remove("__main__")
        self._module_count = len(sys.modules)
        self._flush_c_streams = ctypes.PyDLL(None).fflush

    def run(self, request: Request) -> str:
        """In a child: ends the process with the command's exit code, or returns why it declines."""
        archive, argv = _without_fast_wrapper(request.argv)
        if argv[0] not in ENTRY_POINTS:
            return "its command line is not flytekit's usual one"
        if early := self._read_too_early(request.env):
            return f"it sets {', '.join(early)}, which Python or flytekit reads as it starts"
        try:
            _set_environment({**request.task_env(), **self._set_at_import})
            sys.path[1:] = request.relocated(sys.path[1:])
            _renew_flytekit()
            if archive is not None:
                _unpack(archive)
            if late := sorted(filter(self._comes_too_late, os.listdir())):
                return f"its code has {late[0]}, which must be there as Python starts"
            self._load_deferred_plugins(request)
        except Exception as error:  # noqa: BLE001
            # A fresh interpreter either does better or reports the failure in flytekit's own words.
            return f"preparing one failed ({type(error).__name__}: {error})"
        _pose_as(os.path.join(self._scripts, argv[0]), argv[1:])
        self._exit(_exit_code(getattr(self._entrypoint, ENTRY_POINTS[argv[0]])))

    def _read_too_early(self, env: Mapping[str, str]) -> list[str]:
        prefixes: tuple[str, ...] = READ_AT_START + SCANNED_AT_IMPORT
        if "numpy" in self._packages or "pyarrow" in self._packages:
            prefixes += READ_BY_NUMPY
        changed = {name for name, _ in env.items() ^ self._env.items()}
        return sorted(
            name
            for name in changed
            if not name.startswith(RENEWED)
            and (name in self._read_at_import or name.startswith(prefixes))
        )

    def _load_deferred_plugins(self, request: Request) -> None:
        for plugin in self._deferred_plugins:
            plugin.load()
            request.note(
                f"The flytekit plugin '{plugin.name}' starts a thread when it is imported,"
                " so each task imports it anew. The rest of the start is warm."
            )

    def _comes_too_late(self, file_name: str) -> bool:
        """Whether this file of the task's code would have replaced something that is loaded."""
        if file_name.endswith(FOUND_AT_START):
            return True
        return file_name.partition(".")[0] in self._packages and (
            file_name.endswith((".py", ".pyc", ".so"))
            or os.path.exists(os.path.join(file_name, "__init__.py"))
        )

    def _exit(self, code: int) -> NoReturn:
        """Ends as Python does, but without freeing the libraries, which takes longer than a task."""
        try:
            vars(threading)["_shutdown"]()
            atexit._run_exitfuncs()
            _release_task_modules(len(sys.modules) - self._module_count)
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
            self._flush_c_streams(None)
        finally:
            os._exit(code)


@contextlib.contextmanager
def _recording_environment() -> Iterator[set[str]]:
    names: set[str] = set()
    environ: Any = type(os.environ)
    original = environ.__getitem__

    def recording(self: object, name: str) -> Any:
        names.add(os.fsdecode(name))
        return original(self, name)

    environ.__getitem__ = recording
    try:
        yield names
    finally:
        environ.__getitem__ = original


def _scripts_folder() -> str:
    search_path = os.pathsep.join(
        [os.path.dirname(sys.executable), *os.get_exec_path()]
    )
    script = shutil.which("pyflyte-execute", path=search_path)
    if script is None:
        raise RuntimeError(f"pyflyte-execute is not in {search_path}")
    return os.path.dirname(script)


def _module_files(modules: Iterable[object]) -> Iterator[tuple[dict[str, Any], str]]:
    """Avoids attribute access, which would make a lazily imported module load."""
    for module in list(modules):
        if issubclass(type(module), types.ModuleType):
            namespace = object.__getattribute__(module, "__dict__")
            file = namespace.get("__file__")
            if isinstance(file, str):
                yield namespace, file


def _sources(with_modules: bool) -> list[str]:
    """Installing or removing a package changes its folder on the path, and editing changes a file."""
    standard_library = sysconfig.get_path("stdlib")
    loaded = [
        file
        for _, file in _module_files(sys.modules.values() if with_modules else ())
        if "site-packages" in file or not file.startswith(standard_library)
    ]
    settings = [
        os.path.expanduser(f"~/.flyte/{name}") for name in ("config", "config.yaml")
    ]
    return [
        sys.executable,
        *sys.path[1:],
        *loaded,
        *settings,
        os.getenv("FLYTECTL_CONFIG", ""),
    ]


def _versions(paths: list[str]) -> list[int | None]:
    versions: list[int | None] = []
    for path in paths:
        try:
            versions.append(os.stat(path).st_mtime_ns)
        except OSError:
            versions.append(None)
    return versions


def _without_fast_wrapper(argv: list[str]) -> tuple[str | None, list[str]]:
    """`pyflyte-fast-execute` unpacks the code and starts a second Python, which is not needed here."""
    wrapper, archive, inner = argv[:2] + argv[3:6], argv[2:3], argv[6:]
    usual = [FAST_WRAPPER, "--additional-distribution", "--dest-dir", ".", "--"]
    if wrapper != usual or "--resolver" not in inner:
        return None, argv
    at = inner.index("--resolver")
    for_dynamic_tasks = ["--dynamic-addl-distro", archive[0], "--dynamic-dest-dir", "."]
    return archive[0], inner[:at] + for_dynamic_tasks + inner[at:]


def _set_environment(env: Mapping[str, str]) -> None:
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env.items() - os.environ.items())


def _renew_flytekit() -> None:
    """Redoes what flytekit settles on import: its random state and its folders."""
    modules = sys.modules
    modules["flytekit.interfaces.random"].random.seed()
    if "numpy.random" in modules:
        modules["numpy.random"].seed()
    tempfile.tempdir = None
    scratch = tempfile.mkdtemp(prefix="flyte-")
    persistence: Any = modules["flytekit.core.data_persistence"]
    persistence.flyte_tmp_dir = scratch
    persistence.default_local_file_access_provider.__init__(
        local_sandbox_dir=os.path.join(scratch, "sandbox"),
        raw_output_prefix=os.path.join(scratch, "raw"),
        data_config=persistence.default_local_file_access_provider.data_config,
    )
    config = modules["flytekit.configuration"].Config
    config.__init__.__defaults__ = tuple(
        scratch if default is config.local_sandbox_path else default
        for default in config.__init__.__defaults__
    )
    config.local_sandbox_path = scratch
    modules["flytekit.core.context_manager"].FlyteContextManager.initialize()


def _pose_as(script: str, arguments: list[str]) -> None:
    """`multiprocessing`, for one, runs the main module's file again in its workers."""
    main = types.ModuleType("__main__")
    main.__file__ = script
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(script))


def _unpack(archive: str) -> None:
    if archive.endswith(".tar.gz"):
        with tarfile.open(_download(archive)) as code:
            links.make_room_for(code.getnames())
            # Debian 12's Python has no filters, and ignores this.
            code.extraction_filter = getattr(tarfile, "tar_filter", None)
            code.extractall()
    else:
        sys.modules["flytekit.tools.fast_registration"].download_distribution(
            archive, "."
        )
    folder = os.getcwd()
    inherited = (
        os.environ["PYTHONPATH"].split(os.pathsep) if "PYTHONPATH" in os.environ else []
    )
    os.environ["PYTHONPATH"] = os.pathsep.join([*inherited, folder])
    sys.path.insert(1 + len(set(inherited)), folder)


def _download(uri: str) -> str:
    name = os.path.basename(uri)
    if os.path.isabs(uri):
        # The copy must not be read-only as the stored file is: a cold start may yet replace it.
        return shutil.copyfile(uri, name)
    contexts = sys.modules["flytekit.core.context_manager"].FlyteContextManager
    contexts.current_context().file_access.get_data(uri, os.path.abspath(name))
    return name


def _exit_code(command: Callable[[], object]) -> int:
    try:
        command()
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) & 0xFF
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:  # noqa: BLE001
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def _release_task_modules(count: int) -> None:
    """Lets the task's globals go, so that files which it left open are written out."""
    folder = os.environ.get("PWD", os.getcwd())
    newest_first = itertools.islice(reversed(sys.modules.values()), max(count, 0))
    for namespace, file in _module_files(newest_first):
        if file.startswith(folder):
            for name in reversed(list(namespace)):
                if not name.startswith("__"):
                    namespace[name] = None
    gc.collect()
