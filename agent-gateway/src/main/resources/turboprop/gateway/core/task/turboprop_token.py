"""Prints a token for this task's execution. flytekit runs it whenever it needs a new one.

It avoids importing flytekit, which would double the task's memory.
"""

from __future__ import annotations

import http.client
import ipaddress
import json
import os
import ssl
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

# An eager task should outlast a restart of admin.
RETRY_SECONDS = 300
CONFIG_FILES = ("flytekit.config", "~/.flyte/config", "~/.flyte/config.yaml")


def flag(name: str) -> bool:
    return os.environ.get(name, "").lower() not in ("", "false", "0", "off", "no")


def platform() -> tuple[str, bool, bool, str | None]:
    """Admin's address, whether it is plain, whether it is unverified, and whom to trust."""
    if (
        "FLYTECTL_CONFIG" in os.environ
        or "FLYTE_PLATFORM_URL" not in os.environ
        or any(os.path.exists(os.path.expanduser(file)) for file in CONFIG_FILES)
    ):
        from flytekit.configuration import PlatformConfig

        found = PlatformConfig.auto()
        return (
            found.endpoint,
            found.insecure,
            found.insecure_skip_verify,
            found.ca_cert_file_path,
        )
    return (
        os.environ["FLYTE_PLATFORM_URL"].replace("dns:///", ""),
        flag("FLYTE_PLATFORM_INSECURE"),
        flag("FLYTE_PLATFORM_INSECURE_SKIP_VERIFY"),
        os.environ.get("FLYTE_PLATFORM_CA_CERT_FILE_PATH"),
    )


def first_set(*names: str) -> str:
    return next((os.environ[name] for name in names if name in os.environ), "")


def is_within(host: str, domain_or_network: str) -> bool:
    try:
        network = ipaddress.ip_network(domain_or_network, strict=False)
        return ipaddress.ip_address(host) in network
    except ValueError:
        return bool(domain_or_network) and host.endswith(domain_or_network.lower())


def proxies(url: str) -> dict[str, str]:
    """The proxy that gRPC uses. Python's own choice could give the key to one that tokens never pass."""
    proxy = first_set("grpc_proxy", "https_proxy", "http_proxy")
    host = urllib.parse.urlsplit(url).hostname or ""
    exempt = first_set("no_grpc_proxy", "no_proxy").split(",")
    if not proxy.startswith("http://") or any(
        is_within(host, entry.strip()) for entry in exempt
    ):
        return {}
    return {"http": proxy, "https": proxy}


def token() -> str:
    endpoint, is_plain, skips_verify, authority = platform()
    trust = ssl.create_default_context(
        cafile=authority or os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH")
    )
    # gRPC accepts the certificates that Python 3.13 calls malformed.
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if skips_verify:
        trust.check_hostname = False
        trust.verify_mode = ssl.CERT_NONE
    url = f"{'http' if is_plain else 'https'}://{endpoint}/oauth2/task_token"
    request = urllib.request.Request(url, b"")
    request.add_unredirected_header(
        "Turboprop-Task-Key", os.environ["_TURBOPROP_TASK_KEY"]
    )
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler(proxies(url)),
        urllib.request.HTTPSHandler(context=trust),
    )
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            with opener.open(request, timeout=30) as answer:
                return str(json.load(answer)["access_token"])
        except urllib.error.HTTPError as error:
            cause = f"{error.code} {error.read(500).decode(errors='replace')}"
            is_passing = error.code == 429 or error.code >= 500
        except (OSError, http.client.HTTPException) as error:
            cause = str(error)
            reason = getattr(error, "reason", None)
            is_passing = not isinstance(reason, ssl.SSLCertVerificationError)
        if not is_passing or time.monotonic() > deadline:
            sys.exit(f"Cannot get the task's token from {url}: {cause}")
        time.sleep(2)


print(token())
