"""Where the build leaves what the rig starts."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
VERSION = ElementTree.parse(ROOT / "pom.xml").findtext("{*}version")
ARCHIVE = ROOT / "dist" / f"turboprop-{VERSION}.tar.gz"
LAUNCHER = ROOT / "dist" / f"turboprop-{VERSION}" / "bin" / "turboprop"
JAVA = f"{os.environ['JAVA_HOME']}/bin/java" if os.environ.get("JAVA_HOME") else "java"

_MODULES = {
    "admin": "admin-service",
    "propeller": "propeller-service",
    "gateway": "agent-gateway",
}


def built(path: Path, target: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run `make {target}`")
    return path


def wheel() -> Path:
    pattern = ROOT / "dist" / f"turboprop_server-{VERSION}-*.whl"
    return built(next(pattern.parent.glob(pattern.name), pattern), "wheel")


def service_jar(service: str) -> Path:
    jar = ROOT / _MODULES[service] / "target" / "quarkus-app" / "quarkus-run.jar"
    return built(jar, "services")


def class_archive(service: str) -> Path:
    """Where `python -m rig.archives` saves the classes of this build of a service."""
    jar = service_jar(service)
    return jar.parents[1] / f"classes-{jar.stat().st_mtime_ns}.jsa"


def archive_options(service: str) -> list[str]:
    archive = class_archive(service)
    return [f"-XX:SharedArchiveFile={archive}"] if archive.exists() else []


def turboprop(*arguments: str | Path, **env: str) -> subprocess.CompletedProcess[str]:
    """Run a command that ends by itself."""
    command = [built(LAUNCHER, "package"), *arguments]
    return subprocess.run(
        command,
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
