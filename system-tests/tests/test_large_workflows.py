"""Wide maps and graphs cost time in proportion to their size, and large values pass."""

import itertools
import socket

import pytest

from flows import large
from rig import Sandbox, Server, free_port
from rig.package import JAVA, ROOT, built

BENCH = ROOT / "system-tests" / "bench" / "target"


def test_a_map_output_of_26_megabytes_reaches_a_launch_plan_node(backend):
    run = backend.start(large.heavy_handover, megabytes=[9, 8, 9])
    assert run.result() == [9_000_000, 8_000_000, 9_000_000]


class IncrementAgent(Server):
    """The benchmark's agent, which is quick enough not to be what is measured."""

    def __init__(self, folder):
        super().__init__(folder)
        self.port = free_port()

    def command(self):
        libraries = built(BENCH / "classpath", "package").read_text()
        return [
            *(JAVA, "-XX:+UseSerialGC", "-cp", f"{BENCH / 'classes'}:{libraries}"),
            *("turboprop.bench.IncrementAgent", str(self.port)),
        ]

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture(scope="module")
def quick_backend(tmp_path_factory, connect):
    folder = tmp_path_factory.mktemp("large")
    with IncrementAgent(folder / "agent") as agent:
        service = {"defaultAgent": {"endpoint": f"127.0.0.1:{agent.port}"}}
        config = {"plugins": {"agent-service": service}}
        with Sandbox(folder / "sandbox", config, heap="1g") as sandbox:
            backend = connect(sandbox)
            backend.register(large.cached_increment, version="1")
            yield backend


@pytest.mark.scale
@pytest.mark.parametrize(
    "workflow", [large.wide_map, large.wide_graph], ids=["map", "graph"]
)
def test_ten_times_the_size_takes_at_most_twelve_times_as_long(quick_backend, workflow):
    fresh = itertools.count()

    def seconds(size):
        numbers = list(itertools.islice(fresh, size))
        run = quick_backend.start(workflow, numbers=numbers)
        assert run.result() == [number + 1 for number in numbers]
        return run.execution.closure.duration.ToTimedelta().total_seconds()

    seconds(10_000)  # or a cold JVM would slow the small runs, and flatter the ratio
    small = sorted(seconds(1_000) for _ in range(3))[1]
    big = seconds(10_000)
    print(f"\n{workflow.name}: 1,000 in {small:.2f} s, 10,000 in {big:.2f} s")
    assert big <= 12 * small


@pytest.mark.scale
def test_a_dynamic_task_that_calls_itself_for_ever_meets_the_limit(quick_backend):
    error = quick_backend.start(large.descent).failure()
    assert error.code == "LimitExceeded"
    assert "turboprop.engine.max" in error.message
