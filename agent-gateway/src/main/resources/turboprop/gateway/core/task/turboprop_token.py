"""Prints a token for this task's execution. flytekit runs it whenever it needs a new one.

It avoids importing flytekit, which would double the task's memory.
"""

from __future__ import annotations

import http.client
import json
import os
import ssl
import sys
import time
import urllib.error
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
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            with urllib.request.urlopen(request, timeout=30, context=trust) as answer:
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
