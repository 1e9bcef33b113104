"""Loads the blob store's client library into a warm pod's fork server.

Importing it and reading its data files takes many times as long as a short task. Only code and
constant data are loaded here: each task still finds its own credentials and makes its own
connections. Whatever fails here is left for the task to do.
"""

from __future__ import annotations

import functools
import importlib
import re
from typing import Any

# The protocol of the blob store's URIs, such as "s3".
STORE_VARIABLE = "_TURBOPROP_STORE_PROTOCOL"

# What a task's calls to S3 import on the way.
_S3_MODULES = ("encodings.idna", "netrc", "mimetypes")


def preload(protocol: str) -> None:
    try:
        # Declaring a task compiles the patterns of every style of docstring.
        importlib.import_module("docstring_parser").parse("A task.")
        importlib.import_module("fsspec").get_filesystem_class(protocol)
        if protocol == "s3":
            _preload_s3()
    except Exception as error:  # noqa: BLE001
        print(f"Cannot preload the client for {protocol}: {error!r}", flush=True)


def _preload_s3() -> None:
    for name in _S3_MODULES:
        importlib.import_module(name)
    importlib.import_module("mimetypes").init()
    # It compiles its patterns of bucket names. An asynchronous one starts no thread.
    files = importlib.import_module("s3fs").S3FileSystem
    files(asynchronous=True, skip_instance_cache=True).split_path("s3://b/k")
    _share_service_models()
    _share_event_names()
    _share_endpoint_rules()
    _share_certificates()
    importlib.import_module("asyncio").run(_make_s3_client())


def _share_service_models() -> None:
    """Each botocore session has a loader of its own, which parses megabytes of JSON."""
    sessions: Any = importlib.import_module("botocore.session")
    sessions.create_loader = functools.cache(sessions.create_loader)


def _share_event_names() -> None:
    """Each session inspects its hundreds of handlers, and tries every alias on each event."""
    hooks: Any = importlib.import_module("botocore.hooks")
    hooks.accepts_kwargs = functools.lru_cache(maxsize=1024)(hooks.accepts_kwargs)
    rename = hooks.EventAliaser._alias_event_name
    old_names = "|".join(map(re.escape, hooks.EVENT_ALIASES))
    has_old_name = functools.cache(re.compile(rf"(^|\.)({old_names})(\.|$)").search)
    create = hooks.EventAliaser.__init__

    def create_and_compare(self: Any, *arguments: Any, **options: Any) -> None:
        create(self, *arguments, **options)
        self.has_usual_aliases = self._event_aliases == hooks.EVENT_ALIASES

    def rename_if_old(self: Any, name: str) -> Any:
        is_current = self.has_usual_aliases and not has_old_name(name)
        return name if is_current else rename(self, name)

    hooks.EventAliaser.__init__ = create_and_compare
    hooks.EventAliaser._alias_event_name = rename_if_old


def _share_endpoint_rules() -> None:
    """Each client builds the same tree of hundreds of rules, from the shared loader's data."""
    module: Any = importlib.import_module("botocore.endpoint_provider")
    build = module.RuleSet
    built: list[tuple[dict[str, Any], Any]] = []

    def build_once(**data: Any) -> Any:
        for known, rules in built:
            if known == data:
                return rules
        built.append((data, build(**data)))
        return built[-1][1]

    module.RuleSet = build_once


def _share_certificates() -> None:
    """Each aiobotocore client parses the certificate authorities, even for plain HTTP."""
    kind: Any = importlib.import_module("aiobotocore.httpsession").AIOHTTPSession
    build = getattr(kind, "_build_verify_context", None)
    if build is None:
        return
    contexts: dict[object, Any] = {}

    def build_once(self: Any) -> Any:
        # A client certificate or a proxy's settings would be added to the result.
        if self._cert_file or any(self._proxy_config.settings.values()):
            return build(self)
        if self._verify not in contexts:
            contexts[self._verify] = build(self)
        return contexts[self._verify]

    kind._build_verify_context = build_once


async def _make_s3_client() -> None:
    """With made-up credentials, so that none is looked up. It sends nothing."""
    session = importlib.import_module("aiobotocore.session").AioSession()
    keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
    async with session.create_client("s3", region_name="us-east-1", **keys) as client:
        client.get_paginator("list_objects_v2")
        await client.generate_presigned_url("get_object", {"Bucket": "b", "Key": "k"})
        connections = client._endpoint.http_session
        if hasattr(connections, "_build_verify_context"):
            connections._build_verify_context()
