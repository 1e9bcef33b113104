"""A task runs with the packages that it declares. The workflows come through pyflyte, as users send them."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from harness import Run, unique
from rig.package import ROOT

PLUGIN = ROOT / "agent-gateway/src/main/python/turboprop_imagespec"

SPECS = """
import os, sys
from flytekit import ImageSpec, dynamic, eager, map_task, task, workflow

COMMON = dict(registry="localhost:9/none", pip_extra_index_url=[{index!r}])
old = ImageSpec(packages=["tide-tables==1.0"], env={{"MODE": '"old $HOME"'}}, apt_packages=["git"], **COMMON)
new = ImageSpec(requirements="requirements.txt", copy=["data"], **COMMON)
if old.is_container():
    import statistics

def seen():
    import importlib.util, tide_tables
    others = [name for name in ("statistics", "pandas") if name in globals() or name == "pandas" and importlib.util.find_spec(name)]
    data = os.listdir("data") if os.path.isdir("data") else []
    start = "warm" if "turboprop_warm" in sys.modules else "cold"
    return " ".join([tide_tables.VERSION, os.environ.get("MODE", "-"), *others, *data, start])

@task(container_image=old)
def in_old(n: int = 0) -> str:
    import tide_tables
    before = seen()
    os.remove(tide_tables.__file__)
    return before

@task(container_image=new)
def in_new() -> str:
    return seen()

@dynamic
def later() -> str:
    return in_old()

@task(container_image=new)
async def child() -> str:
    return seen()

@eager
async def parent() -> str:
    return await child()

@workflow
def both() -> list[list[str]]:
    return [map_task(in_old)(n=[1, 2, 3]), [in_new(), later()]]

@task(container_image=ImageSpec(packages=["tide-tables==3.0"], **COMMON))
def impossible() -> None:
    pass

@task(container_image=ImageSpec(registry="localhost:9/none", python_version="3.99"))
def in_the_future() -> None:
    pass

@task
def plain() -> str:
    return "plain"
"""

LOCKED = """
from flytekit import ImageSpec, task

base = ImageSpec(registry="localhost:9/none", requirements="uv.lock", base_image="example.org/team/base:1")

@task(container_image=base)
def locked() -> str:
    import pandas, tide_tables
    return tide_tables.VERSION
"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """A package index with two versions of one package."""
    folder = tmp_path_factory.mktemp("index") / "tide-tables"
    folder.mkdir()
    links = []
    for version in ("1.0", "2.0"):
        name, info = (
            f"tide_tables-{version}-py3-none-any.whl",
            f"tide_tables-{version}.dist-info",
        )
        with zipfile.ZipFile(folder / name, "w") as wheel:
            wheel.writestr("tide_tables.py", f"VERSION = {version!r}\n")
            wheel.writestr(
                f"{info}/METADATA",
                f"Metadata-Version: 2.1\nName: tide-tables\nVersion: {version}\n",
            )
            wheel.writestr(
                f"{info}/WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            )
            wheel.writestr(f"{info}/RECORD", "")
        links.append(f'<a href="{name}">{name}</a>')
    (folder / "index.html").write_text("\n".join(links))
    return folder.parent.as_uri()


@pytest.fixture(scope="module")
def with_plugin(tmp_path_factory):
    """The variables of a client that has the wheel's plugin."""
    folder = tmp_path_factory.mktemp("plugin")
    (folder / PLUGIN.name).symlink_to(PLUGIN)
    info = folder / "turboprop_server-0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: turboprop-server\nVersion: 0\n")
    (info / "entry_points.txt").write_text(
        f"[flytekit.plugins]\nturboprop = {PLUGIN.name}.plugin\n"
    )
    return {"PYTHONPATH": str(folder)}


@pytest.fixture(scope="module")
def project(tmp_path_factory, index):
    folder = tmp_path_factory.mktemp("project")
    (folder / "specs.py").write_text(SPECS.format(index=index))
    # As Notepad saves it.
    (folder / "requirements.txt").write_bytes(
        b"\xef\xbb\xbf# tides\r\ntide-tables==2.0\r\n"
    )
    (folder / "data").mkdir()
    (folder / "data/harbours.csv").touch()
    return folder


@pytest.fixture
def pyflyte(sandbox, project):
    def pyflyte(*arguments, env):
        own = {
            "FLYTE_PLATFORM_URL": sandbox.endpoint,
            "FLYTE_PLATFORM_INSECURE": "true",
            # With no plugin, flytekit would build images if it found an engine.
            "DOCKER_HOST": f"unix://{project}/no-engine",
        }
        done = subprocess.run(
            [Path(sysconfig.get_path("scripts"), "pyflyte"), *arguments],
            cwd=project,
            env={**os.environ, **own, **env},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return pyflyte


@pytest.fixture
def launch(pyflyte, backend, with_plugin):
    def launch(*arguments, env=with_plugin):
        name = unique("e")
        pyflyte("run", "--remote", "--name", name, *arguments, env=env)
        return Run(backend, name, None)

    return launch


def result(run):
    assert run.wait() == "SUCCEEDED", run.execution.closure.error
    return run.synced().outputs["o0"]


def environments(sandbox):
    return {
        mark.parent: (mark.parent / "pyvenv.cfg").stat().st_mtime_ns
        for mark in sandbox.data.glob("tasks/environments/*/complete")
    }


@pytest.fixture
def old(sandbox):
    return f"1.0 old {sandbox.env['HOME']} statistics warm"


def test_two_specs_in_one_workflow_are_each_built_once(sandbox, launch, old):
    run = launch("specs.py", "both")
    assert result(run) == [[old] * 3, ["2.0 - harbours.csv warm", old]]
    built = environments(sandbox)
    assert len(built) == 2
    assert any(
        "Building the environment" in each.message
        for each in run.tasks("n1")[0].closure.reasons
    )
    assert "tide-tables==2.0" in sandbox.cli("logs", run.name, "--node", "n1").stdout
    assert "apt_packages (git)" in sandbox.cli("explain", run.name).stdout

    again = launch("specs.py", "in_old")
    assert result(again) == old
    assert "apt_packages (git)" in again.tasks(*again.nodes())[0].closure.reason
    assert environments(sandbox) == built


def test_an_eager_tasks_child_runs_with_its_own_spec(launch, project):
    run = launch("--copy", "all", "specs.py", "parent")
    assert result(run) == "2.0 - harbours.csv warm"


def test_without_the_plugin_the_spec_is_found_in_the_code(launch, old):
    assert result(launch("specs.py", "in_old", env={})) == old
    error = launch("specs.py", "in_new", env={}).failure()
    assert "requirements.txt" in error.message
    assert "Install turboprop-server" in error.message


def test_a_spec_from_a_file_is_built(launch, project, index):
    spec = f"packages: [tide-tables==1.0]\npip_extra_index_url: [{index}]\nenv: {{MODE: yaml}}"
    (project / "image.yaml").write_text(spec)
    (project / "bare.py").write_text(
        "import os\nfrom flytekit import task\n@task\ndef mode() -> str:\n"
        "    import tide_tables\n    return os.environ['MODE'] + tide_tables.VERSION\n"
    )
    assert result(launch("--image", "image.yaml", "bare.py", "mode")) == "yaml1.0"


def test_a_lock_file_is_installed_over_what_stands_in_for_a_base_image(
    launch, project, index
):
    import flytekit

    (project / "locked.py").write_text(LOCKED)
    (project / "pyproject.toml").write_text(
        f"""
        [project]
        name = "tides"
        version = "1"
        requires-python = "=={sys.version_info.major}.{sys.version_info.minor}.*"
        dependencies = ["flytekit=={flytekit.__version__}", "tide-tables<2"]
        [tool.uv]
        environments = ["sys_platform == '{sys.platform}'"]
        [[tool.uv.index]]
        url = "{index}"
        """
    )
    subprocess.run(
        [sys.executable, "-m", "uv", "lock", "--quiet"], cwd=project, check=True
    )
    run = launch("locked.py", "locked")
    assert result(run) == "1.0"
    assert (
        "base_image (example.org/team/base:1)"
        in run.tasks(*run.nodes())[0].closure.reason
    )


def test_a_build_that_fails_says_why(launch):
    error = launch("specs.py", "impossible").failure()
    assert error.code == "RetriesExhausted|EnvironmentBuildFailed"
    assert "tide-tables==3.0" in error.message
    assert "3.99" in launch("specs.py", "in_the_future").failure().message


def test_a_version_without_its_code_needs_an_image_that_has_it(
    pyflyte, backend, project, with_plugin, old
):
    version = unique("v")
    pyflyte(
        "register", "--copy", "none", "--version", version, "specs.py", env=with_plugin
    )

    def start(name, **inputs):
        task = backend.remote.fetch_task(name=f"specs.{name}", version=version)
        return Run(backend, backend.remote.execute(task, inputs).id.name, None)

    assert "--copy none" in start("plain").failure().message
    assert result(start("in_old", n=1)).startswith("1.0 old")


def test_the_plugin_leaves_packages_and_other_backends_their_images(
    pyflyte, project, with_plugin
):
    def images(env):
        printed = pyflyte(
            "--pkgs",
            "specs",
            "package",
            "--force",
            "--output",
            "../package.tgz",
            env=env,
        )
        return [line for line in printed.splitlines() if "assumes the image" in line]

    assert images(with_plugin) == images({}) != []
