"""Packs all that an ImageSpec's environment is built from. Equal specs give equal bytes.

A recipe is a zip archive:

    recipe.json   the format's number, the spec's id, Python version and variables, and the steps
    steps/N/      a step's requirement or lock file, and the pyproject.toml beside a lock file
    root/         what an image would have in /root, where a task starts

There is a step for each ImageSpec in the chain of base images, the innermost first.
"""

from __future__ import annotations

import copy
import io
import json
import os
import re
import shlex
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

from flytekit.constants import CopyFileDetection
from flytekit.image_spec.default_builder import get_flytekit_for_pypi
from flytekit.image_spec.image_spec import ImageSpec
from flytekit.tools.ignore import DockerIgnore, GitIgnore, IgnoreGroup, StandardIgnore
from flytekit.tools.script_mode import ls_files

FORMAT = 1
LOCK_FILES = ("uv.lock", "poetry.lock")

# Fields that only a container image can honour.
NEED_AN_IMAGE = (
    "apt_packages",
    "conda_packages",
    "cuda",
    "cudnn",
    "commands",
    "entrypoint",
    "python_exec",
    "pip_secret_mounts",
)

_NAMES_FLYTEKIT = re.compile(r"\s*flytekit(?![\w.-])", re.IGNORECASE)


def pack(spec: ImageSpec) -> bytes:
    """Raises OSError or ValueError for a spec that flytekit could not build either."""
    chain = [spec]
    while isinstance(chain[0].base_image, ImageSpec):
        chain.insert(0, chain[0].base_image)

    files: dict[str, Path] = {}
    for number, layer in enumerate(chain):
        files |= {f"steps/{number}/{name}": path for name, path in _manifests(layer)}
        files |= {f"root/{name}": path for name, path in _copied(layer)}
    recipe = {
        "format": FORMAT,
        # flytekit caches the id on first use, and may yet change the spec.
        "id": copy.copy(spec).id,
        "python": str(spec.python_version or "{}.{}".format(*sys.version_info)),
        "base_image": chain[0].base_image,
        "env": _variables(chain),
        "steps": [_step(layer) for layer in chain],
        "ignored": [
            f"{field} ({_listed(value)})"
            for layer in chain
            for field in NEED_AN_IMAGE
            if (value := getattr(layer, field, None))
        ],
    }

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(_entry("recipe.json", 0o644), json.dumps(recipe, indent=1))
        for name, path in sorted(files.items()):
            mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
            archive.writestr(_entry(name, mode), path.read_bytes())
    return packed.getvalue()


def _step(spec: ImageSpec) -> dict[str, Any]:
    file = next((name for name, _ in _manifests(spec)), None)
    packages = list(spec.packages or [])
    if file not in LOCK_FILES:
        # Only names matter here. uv reads the file itself, in whatever encoding it has.
        text = Path(spec.requirements).read_text("utf-8-sig", "replace") if file else ""
        if not any(map(_NAMES_FLYTEKIT.match, [*packages, *text.splitlines()])):
            packages.append(get_flytekit_for_pypi())
    elif packages:
        raise ValueError(f"An ImageSpec cannot have both packages and {file}")
    options = ["--index-url", spec.pip_index] if spec.pip_index else []
    for url in spec.pip_extra_index_url or []:
        options += ["--extra-index-url", url]
    options += shlex.split(getattr(spec, "pip_extra_args", None) or "")
    return {"file": file, "packages": packages, "options": options}


def _manifests(spec: ImageSpec) -> Iterator[tuple[str, Path]]:
    if spec.requirements:
        path = Path(spec.requirements)
        if path.name in LOCK_FILES:
            yield path.name, path
            yield "pyproject.toml", path.with_name("pyproject.toml")
        else:
            yield "requirements.txt", path


def _copied(spec: ImageSpec) -> Iterator[tuple[str, Path]]:
    root, mode = spec.source_root, spec.source_copy_mode
    if root and mode not in (None, CopyFileDetection.NO_COPY):
        ignored = IgnoreGroup(root, [GitIgnore, DockerIgnore, StandardIgnore])
        for file in ls_files(str(root), mode, False, ignored)[0]:
            yield os.path.relpath(file, root), Path(file)
    for path in map(Path, spec.copy or []):
        if path.is_absolute() or ".." in path.parts:
            raise ValueError(
                f"An ImageSpec can copy only from below the working folder, not {path}"
            )
        inside = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
        yield from ((file.as_posix(), file) for file in inside)


def _variables(chain: list[ImageSpec]) -> dict[str, str]:
    """`$NAME` stands for a base image's variable. The gateway fills in those of the host."""
    variables: dict[str, str] = {}
    for layer in chain:
        variables |= {
            str(name): Template(_unquoted(str(value))).safe_substitute(variables)
            for name, value in (layer.env or {}).items()
        }
    return variables


def _unquoted(value: str) -> str:
    """flytekit puts values in a Dockerfile as they are, so those with spaces come in quotes."""
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value


def _listed(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _entry(name: str, mode: int) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.external_attr = mode << 16
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry
