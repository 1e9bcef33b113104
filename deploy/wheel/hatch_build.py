"""Gives the wheel the built package, a Java runtime and the tag of this platform.

It builds the package first, unless TURBOPROP_PACKAGE names one that is already built.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any, NoReturn

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

# What the services use, and what finds faults in them. A newer JDK has merged some into others.
MODULES = {
    "java.se",
    "jdk.charsets",
    "jdk.crypto.ec",
    "jdk.httpserver",
    "jdk.jcmd",
    "jdk.jfr",
    "jdk.management",
    "jdk.management.agent",
    "jdk.management.jfr",
    "jdk.naming.dns",
    "jdk.net",
    "jdk.nio.mapmode",
    "jdk.random",
    "jdk.security.auth",
    "jdk.security.jgss",
    "jdk.unsupported",
    "jdk.zipfs",
}
# Of java.desktop only java.beans is used. Its native code needs libraries that a server lacks.
UNUSED_FILES = "glob:/java.desktop/lib/**"
# As the archives of PostgreSQL spell each platform. The one for macOS is universal.
POSTGRES = {
    ("Linux", "x86_64"): "postgres-linux-x86_64.txz",
    ("Linux", "aarch64"): "postgres-linux-arm_64.txz",
    ("Darwin", "x86_64"): "postgres-darwin-x86_64.txz",
    ("Darwin", "arm64"): "postgres-darwin-x86_64.txz",
}
# The jars of Google's and Azure's storage clients, and of what only they use. A sandbox seldom
# needs them, and they would make the wheel larger by a twelfth.
CLOUD_CLIENTS = (
    "com.azure.*",
    "com.google.api-client.*",
    "com.google.api.gax*",
    "com.google.api.grpc.*-cloud-storage-*",
    "com.google.apis.*",
    "com.google.auth.*",
    "com.google.cloud.*",
    "com.google.http-client.*",
    "com.microsoft.azure.*",
    "io.opencensus.*",
    "io.projectreactor.*",
    "net.java.dev.jna.*",
    "org.threeten.*",
)


class Hook(BuildHookInterface):  # type: ignore[type-arg]  # Its parameters vary by release.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            refuse("it cannot be editable, as most of it is Java")
        tag, postgres = this_platform()
        package = os.environ.get("TURBOPROP_PACKAGE") or self._build_package()

        self._staging = tempfile.TemporaryDirectory(prefix="turboprop-wheel-")
        home = Path(self._staging.name)
        # sdk/java is only links into lib, which a wheel would store as second copies.
        shutil.copytree(
            package,
            home,
            ignore=lambda folder, _: ["java"] if Path(folder).name == "sdk" else [],
            dirs_exist_ok=True,
        )
        keep_only(postgres, home / "lib")
        leave_out_cloud_clients(home / "lib")
        link_runtime(home / "runtime")

        build_data["force_include"][str(home)] = "turboprop_server/home"
        build_data.update(pure_python=False, tag=f"py3-none-{tag}")

    def finalize(self, version: str, build_data: dict[str, Any], path: str) -> None:
        self._staging.cleanup()

    def _build_package(self) -> Path:
        if not shutil.which("make"):
            refuse("make is missing")
        # This names each other tool that is missing. It needs no Python.
        run("make", "-C", self.root, "--no-print-directory", "package", "PYTHON=")
        return Path(self.root, "dist", f"turboprop-{self.metadata.version}")


def this_platform() -> tuple[str, str]:
    """The wheel's tag, and the archive of PostgreSQL.

    The runtime may need all of this system's glibc or macOS, so the tag names that release.
    """
    tag = next((t for t in platform_tags() if re.match("manylinux_|macosx_", t)), None)
    postgres = POSTGRES.get((platform.system(), platform.machine()))
    if not (tag and postgres):
        refuse(
            f"there is no PostgreSQL for {platform.platform()}: "
            "use Linux with glibc or macOS, on x86-64 or Arm"
        )
    return tag, postgres


def keep_only(postgres: str, libraries: Path) -> None:
    """Empty the jars of other platforms."""
    found = False
    for jar in libraries.rglob("*embedded-postgres-binaries-*.jar"):
        with zipfile.ZipFile(jar) as archive:
            wanted = postgres in archive.namelist()
        found |= wanted
        if not wanted:
            empty(jar)
    if not found:
        refuse(f"the package has no {postgres}")


def leave_out_cloud_clients(libraries: Path) -> None:
    for pattern in CLOUD_CLIENTS:
        for jar in libraries.rglob(f"{pattern}.jar"):
            empty(jar)


def empty(jar: Path) -> None:
    """The file must stay, as Quarkus has an index of jars."""
    with zipfile.ZipFile(jar, "w") as archive:
        manifest = zipfile.ZipInfo("META-INF/MANIFEST.MF")
        archive.writestr(manifest, "Manifest-Version: 1.0\n")


def link_runtime(target: Path) -> None:
    listed = subprocess.check_output([jdk_tool("java"), "--list-modules"], text=True)
    modules = MODULES & {line.partition("@")[0] for line in listed.split()}
    run(
        jdk_tool("jlink"),
        *("--add-modules", ",".join(sorted(modules))),
        *("--exclude-files", UNUSED_FILES, "--no-header-files", "--no-man-pages"),
        # The launcher's archive of classes is built on top of this one.
        "--generate-cds-archive",
        *("--output", str(target)),
        advice="jlink needs the JDK's jmods folder, which some systems package apart",
    )


def jdk_tool(name: str) -> str:
    home = os.environ.get("JAVA_HOME")
    found = shutil.which(name, path=os.path.join(home, "bin") if home else None)
    return found or refuse(
        f"it needs a JDK, version 17 or later ({name}, on PATH or under JAVA_HOME)"
    )


def run(*command: str, advice: str = "the lines above say why") -> None:
    if subprocess.run(command, check=False).returncode != 0:
        refuse(f"{Path(command[0]).name} failed: {advice}")


def refuse(cause: str) -> NoReturn:
    sys.exit(f"Cannot build turboprop-server: {cause}")
