"""The wheel, as an ordinary user with only Python meets it. Installing it needs the index."""

import shutil
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import psutil
import pytest

from harness import Run
from rig import Sandbox
from rig.package import ROOT, VERSION, wheel
from workflows import basics, script

UNWANTED = {"java", "docker", "podman", "uv"}
PINS = """
from importlib.metadata import version
from flytekit import ImageSpec, task, workflow

@task(container_image=ImageSpec(packages=["inflection==0.5.0"]))
def older() -> str:
    return version("inflection")

@task(container_image=ImageSpec(packages=["inflection==0.5.1"]))
def newer(earlier: str) -> str:
    return f"{earlier} {version('inflection')}"

@workflow
def both() -> str:
    return newer(earlier=older())
"""


class Installed(Sandbox):
    """`turboprop up` with no word on Python."""

    def command(self):
        options = ("--port", str(self.port), "--data-dir", self.data)
        return [self.launcher, "up", *options]


@pytest.fixture(scope="module")
def folder(ordinary, folder_of):
    with folder_of(ordinary) as folder:
        yield folder


@pytest.fixture(scope="module")
def bare(folder):
    """The variables of a machine with the system's tools, but no Java, Docker or Python."""
    tools = folder / "tools"
    tools.mkdir()
    for tool in {*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()}:
        wanted = tool.name not in UNWANTED and not tool.name.startswith("python")
        if wanted and not (tools / tool.name).is_symlink():
            (tools / tool.name).symlink_to(tool)
    return {
        "PATH": str(tools),
        "JAVA_HOME": str(folder / "no-such-java"),
        "JAVA_OPTS": "",
        "PYTHONDONTWRITEBYTECODE": "",
        "XDG_CACHE_HOME": str(folder / "cache"),
    }


@pytest.fixture(scope="module")
def commands(ordinary, folder, bare):
    """The `bin` of a fresh virtual environment, which is never activated."""

    def run(*command):
        done = ordinary.run(*command, cwd=folder, env=bare)
        assert done.returncode == 0, done.stdout + done.stderr

    file = shutil.copy(wheel(), folder)
    pins = shutil.copy(ROOT / "requirements-dev.txt", folder)
    python = folder / "an env" / "bin" / "python"
    run(ordinary.python, "-m", "venv", "--without-pip", python.parents[1])
    # uv installs the dependencies much sooner than pip. The wheel is then pip's to lay out.
    uv = ordinary.python.with_name("uv")
    run(uv, "pip", "install", "--python", python, "-c", pins, file)
    pip = (ordinary.python, "-m", "pip", "--python", python)
    run(*pip, "install", "--no-deps", "--force-reinstall", file)
    return python.parent


@pytest.fixture(scope="module")
def sandbox(ordinary, folder, bare, commands):
    launcher = commands / "turboprop"
    with Installed(folder, env=bare, launcher=launcher, user=ordinary) as running:
        yield running


def test_it_is_for_this_platform_only():
    assert "-py3-none-" in wheel().name
    assert not wheel().name.endswith("-any.whl")
    with zipfile.ZipFile(wheel()) as archive:
        jars = [name for name in archive.namelist() if "postgres-binaries" in name]
        inside = [zipfile.ZipFile(BytesIO(archive.read(j))).namelist() for j in jars]
    assert sum(name.endswith(".txz") for names in inside for name in names) == 1


def test_it_leaves_out_the_clients_of_google_and_azure():
    with zipfile.ZipFile(wheel()) as archive:
        for client in ("google-cloud-storage", "azure-storage-blob"):
            (jar,) = (name for name in archive.namelist() if f".{client}-" in name)
            inside = zipfile.ZipFile(BytesIO(archive.read(jar))).namelist()
            assert inside == ["META-INF/MANIFEST.MF"]


def test_a_build_from_source_names_each_missing_tool(bare, tmp_path):
    for tool in Path(bare["PATH"]).iterdir():
        if tool.name not in {"javac", "mvn", "node"}:
            (tmp_path / tool.name).symlink_to(tool)
    done = subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0
    for tool in ("a JDK", "Maven", "Node.js"):
        assert f"Missing prerequisite: {tool}" in done.stderr


def test_the_command_needs_nothing_on_the_path(ordinary, folder, commands):
    env = {"PATH": str(commands)}
    done = ordinary.run(commands / "turboprop", "--version", cwd=folder, env=env)
    assert (done.stdout, done.stderr) == (f"turboprop {VERSION}\n", "")


@pytest.mark.parametrize("how", ["option", "setting"])
def test_a_python_that_is_named_wins(ordinary, folder, bare, commands, how):
    other = folder / "other-python"
    options = ["--python", other] if how == "option" else []
    env = bare if options else {**bare, "TURBOPROP_PROCESS_PYTHON": str(other)}
    done = ordinary.run(commands / "turboprop", "up", *options, cwd=folder, env=env)
    assert f"Cannot run {other}" in done.stderr


def test_it_runs_tasks_with_its_own_java_and_python(
    sandbox, commands, connect, ordinary, bare
):
    assert connect(sandbox).start(basics.price, units=6).result() == 42
    assert f"Python  {commands / 'python'}\n" in sandbox.output()
    java = Path(psutil.Process(sandbox.process.pid).exe())
    assert java.is_relative_to(commands.parent.resolve())
    assert sandbox.get("/q/metrics")[0] == 200
    clusters = (sandbox.launcher, "clusters", "--endpoint", sandbox.endpoint)
    assert "default" in ordinary.run(*clusters, cwd=sandbox.folder, env=bare).stdout


def test_two_image_specs_pin_one_package(sandbox, commands, connect, ordinary, bare):
    project = sandbox.folder / "project"
    project.mkdir()
    (project / "pins.py").write_text(PINS)
    platform = {"FLYTE_PLATFORM_URL": sandbox.endpoint, "FLYTE_PLATFORM_INSECURE": "1"}
    done = ordinary.run(
        *(commands / "pyflyte", "run", "--remote", "--name", "pins", "pins.py", "both"),
        cwd=project,
        env={**bare, **platform},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # Any workflow that gives a string serves to read the result.
    assert Run(connect(sandbox), "pins", script.announce).result() == "0.5.0 0.5.1"


def test_its_java_can_archive_classes(sandbox, folder):
    """This stops the sandbox, so it comes last."""
    sandbox.stop()
    assert len(list(folder.glob("cache/turboprop/sandbox-*.jsa"))) == 1
