"""Builds the Python environment of an image with uv, and prints its progress.

It reads an `Order` from its input, and ends by writing `ready.json` in the order's folder. Images
that differ only in variables or copied files share one virtual environment. Locks make sure that
each is built once, whichever gateways ask for it.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import importlib.metadata
import json
import os
import platform
import shutil
import site
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

RECIPE_FORMAT = 1
INSTALL_PLUGIN = (
    "Install turboprop-server where you run pyflyte, and register again:"
    " flytekit then sends the ImageSpec and its files with the code"
)


class Order(NamedTuple):
    image: str
    folder: str
    # Where virtual environments are kept.
    environments: str
    # The file that is the image's recipe, if the client sent one.
    recipe: str | None
    # Otherwise, the archive of the task's code and its resolver, to look for an ImageSpec with.
    code: str | None
    resolver: list[str]
    runtime_packages: list[str]
    # The attempt that shows this build's log.
    attempt: str


class BuildFailed(Exception):
    pass


def build(order: Order) -> dict[str, Any]:
    context = Path(order.folder, "context")
    shutil.rmtree(context, ignore_errors=True)
    context.mkdir()
    archive = order.recipe or (order.code and _discover(order, order.code))
    recipe = _unpack(archive, context) if archive else _recipe_of_this_python()
    if order.runtime_packages:
        extra = {"file": None, "packages": order.runtime_packages, "options": []}
        recipe["steps"].append(extra)
    elif not archive:
        return {"attempt": order.attempt}

    environment = Path(order.environments, _digest(recipe, context))
    with _locked(environment):
        if not (environment / "complete").exists() or not _python(environment).exists():
            _create(environment, recipe, context, _uv(Path(order.environments)))
        (environment / "complete").touch()
    print("The environment is ready")
    root = context / "root"
    return {
        "attempt": order.attempt,
        "environment": str(environment),
        "source": str(root) if root.is_dir() else None,
        **{key: recipe[key] for key in ("id", "env", "ignored", "base_image")},
    }


def _discover(order: Order, code: str) -> str | None:
    print(f"Looking for the ImageSpec of {order.image} in the task's code")
    recipe, scratch = Path(order.folder, "found.zip"), Path(order.folder, "code")
    recipe.unlink(missing_ok=True)
    scratch.mkdir(exist_ok=True)
    try:
        command = [sys.executable, "-m", "turboprop_discover", order.image, code]
        _run([*command, str(recipe), *order.resolver], scratch)
    except BuildFailed:
        raise BuildFailed(
            f"Cannot read the ImageSpec from the task's code. {INSTALL_PLUGIN}"
        ) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return str(recipe) if recipe.exists() else None


def _unpack(archive: str, context: Path) -> dict[str, Any]:
    with zipfile.ZipFile(archive) as packed:
        for entry in packed.infolist():
            is_program = entry.external_attr >> 16 & 0o100
            os.chmod(packed.extract(entry, context), 0o755 if is_program else 0o644)
    recipe: dict[str, Any] = json.loads((context / "recipe.json").read_bytes())
    if recipe["format"] > RECIPE_FORMAT:
        raise BuildFailed("The client's turboprop-server is newer than this gateway")
    return recipe


def _recipe_of_this_python() -> dict[str, Any]:
    """For runtime packages, which flytekit would install into an interpreter that tasks share."""
    flytekit = f"flytekit=={importlib.metadata.version('flytekit')}"
    return {
        "id": None,
        "python": platform.python_version(),
        "base_image": "",
        "env": {},
        "ignored": [],
        "steps": [{"file": None, "packages": [flytekit], "options": []}],
    }


def _is_this_python(version: str) -> bool:
    return f"{platform.python_version()}.".startswith(f"{version}.")


def _inherited(recipe: dict[str, Any]) -> list[str]:
    """This interpreter's packages stand in for a base image's, as they do for any other image's."""
    stands_in = recipe["base_image"] is not None and _is_this_python(recipe["python"])
    return site.getsitepackages() if stands_in else []


def _digest(recipe: dict[str, Any], context: Path) -> str:
    described = [recipe["python"], recipe["steps"], _inherited(recipe)]
    digest = hashlib.sha256(json.dumps(described).encode())
    for file in sorted(context.glob("steps/*/*")):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:24]


def _python(environment: Path) -> Path:
    return environment / "bin" / "python"


def _create(environment: Path, recipe: dict[str, Any], context: Path, uv: str) -> None:
    shutil.rmtree(environment, ignore_errors=True)
    version, python = recipe["python"], str(_python(environment))
    print(f"Creating an environment with Python {version}")
    wanted = sys.executable if _is_this_python(version) else version
    create = [uv, "venv", "--no-project", "--quiet", f"--python={wanted}"]
    _run([*create, str(environment)], context)

    variables = {
        "PYTHONPATH": "",
        "VIRTUAL_ENV": str(environment),
        "UV_PROJECT_ENVIRONMENT": str(environment),
        # A task's changes to its environment are private, and so would be what it compiled.
        "UV_COMPILE_BYTECODE": "1",
    }
    for number, step in enumerate(recipe["steps"]):
        folder = context / "steps" / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        print("Installing", ", ".join(filter(None, [step["file"], *step["packages"]])))
        _run(_install_command(step, uv, python, folder), folder, variables)

    if not (environment / "bin" / "pyflyte-execute").exists():
        raise BuildFailed("The environment has no flytekit: add it to the lock file")
    lines = [f"import site; site.addsitedir({path!r})\n" for path in _inherited(recipe)]
    if lines:
        packages = next(environment.glob("lib/python*/site-packages"))
        (packages / "turboprop-base-image.pth").write_text("".join(lines))
    # The file `complete` must not reach the disk before the packages.
    os.sync()


def _install_command(
    step: dict[str, Any], uv: str, python: str, folder: Path
) -> list[str]:
    """With the options that flytekit's own builder gives each kind of file."""
    options: list[str] = step["options"]
    if step["file"] == "uv.lock":
        locked = ["--locked", "--no-dev", "--no-install-project"]
        return [uv, "sync", f"--python={python}", *locked, *options]
    if step["file"] == "poetry.lock":
        poetry = [uv, "tool", "run", f"--python={sys.executable}", "poetry"]
        return [*poetry, "install", "--no-root", "--compile", *options]
    # As lines of a file, packages may have options such as `torch --index-url URL`.
    (folder / "packages.txt").write_text("\n".join(step["packages"]), "utf-8")
    files = [f"--requirement={name}" for name in (step["file"], "packages.txt") if name]
    return [uv, "pip", "install", f"--python={python}", *options, *files]


def _uv(environments: Path) -> str:
    """The wheel brings uv. Otherwise it is the one on the PATH, or one that pip fetches."""
    own = environments / "uv"
    places = [os.path.dirname(sys.executable), *os.get_exec_path(), str(own / "bin")]
    with _locked(own):
        if found := shutil.which("uv", path=os.pathsep.join(places)):
            return found
        print("Installing uv")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
        try:
            _run([*pip, "--target", str(own), "uv"], environments)
        except BuildFailed:
            raise BuildFailed("Cannot find uv: put it on the PATH") from None
    return str(own / "bin" / "uv")


def _run(
    command: list[str], folder: Path, variables: dict[str, str] | None = None
) -> None:
    env = {**os.environ, "NO_COLOR": "1", **(variables or {})}
    code = subprocess.call(command, cwd=folder, env=env, stdin=subprocess.DEVNULL)
    if code != 0:
        raise BuildFailed(f"{Path(command[0]).name} ended with exit code {code}")


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            print("Waiting for another build of the same environment")
            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def main() -> None:
    order = Order(**json.loads(sys.stdin.buffer.read()))
    ready = Path(order.folder, "ready.json")
    with _locked(Path(order.folder, "build")):
        if ready.exists():
            return
        try:
            result = build(order)
        except (BuildFailed, OSError, zipfile.BadZipFile) as failure:
            sys.exit(str(failure))
        draft = ready.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump(result, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(ready)


if __name__ == "__main__":
    main()
