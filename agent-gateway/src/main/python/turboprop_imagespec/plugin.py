"""The flytekit plugin that sends an ImageSpec's recipe in place of building its image.

It acts only while flytekit registers with a backend that says it builds environments. The image is
then called `REGISTRY/NAME:turboprop-MD5`, after the recipe, which is uploaded like a task's code.
With any other backend, and with none, as in `pyflyte package`, flytekit is left to itself.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import hashlib
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import grpc
from flytekit.configuration import Image
from flytekit.core.context_manager import FlyteEntities
from flytekit.exceptions.base import FlyteException
from flytekit.image_spec.image_spec import ImageBuildEngine, ImageSpec
from flytekit.models.task import TaskSpec
from flytekit.remote.remote import FlyteRemote
from google.protobuf.wrappers_pb2 import BoolValue

from turboprop_imagespec.recipe import pack

RECIPE_FILE = "imagespec.zip"
ASK_COMPUTE = "/turboprop.v1.TurbopropService/GetCompute"
ASK_SECONDS = 30

# The methods of FlyteRemote that serialize tasks. All others that register go through these.
REGISTERING = (
    "register_script",
    "register_task",
    "register_workflow",
    "register_launch_plan",
    "fast_register_workflow",
    "execute",
)

_Function = Callable[..., Any]


class _Registration:
    """One call of flytekit that may register, during which no spec's files change."""

    def __init__(self, remote: FlyteRemote) -> None:
        self._remote = remote
        self._names: dict[str, str] = {}

    @functools.cached_property
    def sends_recipes(self) -> bool:
        """Asked only once an ImageSpec turns up."""
        # The answer's only field is a bool with the number 1, which is what a BoolValue has.
        ask = self._remote.client._channel.unary_unary(
            ASK_COMPUTE, response_deserializer=BoolValue.FromString
        )
        try:
            return bool(ask(b"", timeout=ASK_SECONDS).value)
        except (grpc.RpcError, FlyteException):
            return False

    def name_of(self, spec: ImageSpec) -> str:
        key = repr(spec)
        if key not in self._names:
            recipe = pack(spec)
            digest = hashlib.md5(recipe, usedforsecurity=False).hexdigest()
            _recipes[digest] = recipe
            repository = "/".join(filter(None, (spec.registry, spec.name)))
            self._names[key] = f"{repository}:turboprop-{digest}"
        return self._names[key]


_registration: contextvars.ContextVar[_Registration | None] = contextvars.ContextVar(
    "registration", default=None
)
_recipes: dict[str, bytes] = {}
# The projects and domains to which each remote has uploaded each recipe.
_uploaded: weakref.WeakKeyDictionary[FlyteRemote, set[tuple[str, str, str]]] = (
    weakref.WeakKeyDictionary()
)


def _sender(spec: ImageSpec) -> _Registration | None:
    """The registration that sends this spec's recipe, if one does."""
    if spec.builder == "noop":
        return None
    registration = _registration.get() or _of_command_line()
    return registration if registration and registration.sends_recipes else None


def _of_command_line() -> _Registration | None:
    """`pyflyte run` and `register` build an `--image FILE` before they have a remote."""
    context = click.get_current_context(silent=True)
    if context is None or context.parent is None:
        return None
    root = context.find_root()
    if (
        root.invoked_subcommand not in ("run", "register")
        or "config" not in root.params
    ):
        return None
    if __name__ not in root.meta:
        from flytekit.configuration.plugin import get_plugin

        remote = get_plugin().get_remote(root.params["config"], "", "")
        root.meta[__name__] = _Registration(remote)
    registration: _Registration = root.meta[__name__]
    return registration


def _registering(original: _Function) -> _Function:
    @functools.wraps(original)
    def register(*arguments: Any, **options: Any) -> Any:
        given = (*arguments, *options.values())
        remote = next((each for each in given if isinstance(each, FlyteRemote)), None)
        current = _registration.get()
        if remote is None or (current and current._remote is remote):
            return original(*arguments, **options)
        token = _registration.set(_Registration(remote))
        try:
            return original(*arguments, **options)
        finally:
            _registration.reset(token)

    return register


def _upload_recipes(remote: FlyteRemote, project: str, domain: str) -> None:
    """Uploads every recipe, since a dynamic task names its children's images only when it runs."""
    uploaded = _uploaded.setdefault(remote, set())
    for digest, recipe in list(_recipes.items()):
        if (project, domain, digest) not in uploaded:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, RECIPE_FILE)
                file.write_bytes(recipe)
                remote.upload_file(file, project, domain, f"imagespecs/{digest}")
            uploaded.add((project, domain, digest))


def _tasks_with_recipes() -> Iterator[tuple[Any, ImageSpec, _Registration]]:
    for entity in list(FlyteEntities.entities):
        spec = getattr(entity, "__dict__", {}).get("_container_image")
        if isinstance(spec, ImageSpec) and (sender := _sender(spec)):
            yield entity, spec, sender


def _telling_eager_tasks(original: _Function) -> _Function:
    """An eager task registers its children as it runs. flytekit names images only for dynamic ones."""

    @functools.wraps(original)
    def serialize(
        entities: Any, settings: Any, task: Any, *more: Any, **options: Any
    ) -> Any:
        if getattr(task.metadata, "is_eager", False):
            images = list(settings.image_config.images or [])
            for child, spec, _ in _tasks_with_recipes():
                with contextlib.suppress(OSError, ValueError):
                    name = child.get_image(settings)
                    images.append(Image.look_up_image_info(spec.id, name))
            if len(images) > len(settings.image_config.images or []):
                config = replace(
                    settings.image_config, images=list(dict.fromkeys(images))
                )
                settings = replace(settings, image_config=config)
        return original(entities, settings, task, *more, **options)

    return serialize


def _install() -> None:
    from flytekit.tools import repo, translator

    build, image_name = ImageBuildEngine.build, ImageSpec.image_name
    raw_register, version = FlyteRemote.raw_register, FlyteRemote._version_from_hash

    @functools.wraps(build)
    def build_unless_sent(image_spec: ImageSpec) -> Any:
        return None if _sender(image_spec) else build(image_spec)

    for name in ("cache_clear", "cache_info"):
        setattr(build_unless_sent, name, getattr(build, name))

    @functools.wraps(image_name)
    def name_of_recipe(spec: ImageSpec) -> Any:
        sender = _sender(spec)
        return sender.name_of(spec) if sender else image_name(spec)

    @functools.wraps(version)
    def version_with_recipes(
        code: bytes, settings: Any, defaults: Any = None, *context: str
    ) -> Any:
        """flytekit leaves out the images of maps, branches and a dynamic task's children."""
        names = set()
        for _, spec, sender in _tasks_with_recipes():
            # A spec that is broken fails the registration only if that needs it.
            with contextlib.suppress(OSError, ValueError):
                names.add(sender.name_of(spec))
        return version(code, settings, defaults, *context, *sorted(names))

    @functools.wraps(raw_register)
    def upload_and_register(
        remote: FlyteRemote, cp_entity: Any, settings: Any, *more: Any, **options: Any
    ) -> Any:
        registration = _registration.get() or _Registration(remote)
        if isinstance(cp_entity, TaskSpec) and _recipes and registration.sends_recipes:
            project = (settings and settings.project) or remote.default_project
            domain = (settings and settings.domain) or remote.default_domain
            _upload_recipes(remote, project, domain)
        return raw_register(remote, cp_entity, settings, *more, **options)

    ImageBuildEngine.build = staticmethod(build_unless_sent)
    ImageSpec.image_name = name_of_recipe
    FlyteRemote._version_from_hash = staticmethod(version_with_recipes)
    FlyteRemote.raw_register = upload_and_register
    for name in REGISTERING:
        setattr(FlyteRemote, name, _registering(getattr(FlyteRemote, name)))
    translator.get_serializable_task = _telling_eager_tasks(
        translator.get_serializable_task
    )
    repo.register = _registering(repo.register)


# A running task builds no image. What it registers names images as flytekit does.
if "FLYTE_INTERNAL_EXECUTION_ID" not in os.environ:
    _install()
