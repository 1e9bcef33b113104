"""`turboprop watch`, `logs` and `events`."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from flows import talk
from harness import DOMAIN, PROJECT
from rig import turboprop
from rig.docs import examples
from rig.package import LAUNCHER
from shared_folders import shared_file, shared_folder
from workflows import steps


@pytest.fixture(scope="module")
def failed(connection):
    """An execution whose child has a map in which one element fails twice."""
    with shared_folder() as folder:
        journal = shared_file(folder / "journal")
        run = connection.start(talk.delegates, journal=str(journal))
        assert run.wait() == "FAILED"
    return run


@pytest.fixture(scope="module")
def url(sandbox, failed):
    child = failed.child(talk.stumbles, "child").name
    page = f"console/projects/{PROJECT}/domains/{DOMAIN}/executions/{child}"
    return f"http://{sandbox.endpoint}/{page}"


def test_the_default_log_is_that_of_the_failure(sandbox, failed):
    done = sandbox.cli("logs", failed.name)
    assert done.stdout.lstrip().startswith("element 2, try 1\n")
    assert done.stderr.startswith(
        "Log of node each, element 2, attempt 1, in the child"
    )


def test_a_chosen_log_and_its_tail(url):
    done = turboprop("logs", url, "--node", "first", "--tail", "2")
    assert done.stdout == f"line {1:094}\nline {2:094}\n"
    missing = turboprop("logs", url, "--node", "nowhere", "--follow")
    assert missing.returncode == 1
    assert "nowhere" in missing.stderr


def test_watch_in_a_pipe(url):
    done = turboprop("watch", url)
    assert done.returncode == 3
    said = [line.split("  ", 1)[1] for line in done.stdout.splitlines()]
    assert "node first succeeded" in said
    assert said[-2].endswith("map elements: 1 failed, 2 succeeded")
    assert said[-1].startswith("execution failed")
    assert "unlucky" in done.stdout
    assert "\x1b" not in done.stdout


def test_watch_on_a_terminal_until_an_abort(sandbox, backend, journal):
    run = backend.start(
        steps.job, journal=journal.path, name="held", value=1, script="hold"
    )
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [LAUNCHER, "watch", run.name, "--endpoint", sandbox.endpoint],
        stdout=theirs,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "1"},
    ) as watch:
        os.close(theirs)
        drawn = b""
        while not re.search("▶ .*conformance.job".encode(), drawn):
            drawn += os.read(ours, 65536)
        run.terminate("enough \x1b]0;title\x07")
        with suppress(OSError):  # Linux's way to say that the other side has closed
            while more := os.read(ours, 65536):
                drawn += more
    os.close(ours)
    assert watch.returncode == 4
    assert re.search(rb"aborted .*enough", drawn)
    assert b"\x1b]" not in drawn


def test_events_as_json_are_the_whole_story(url):
    story = [
        json.loads(e) for e in turboprop("events", url, "-o=json").stdout.splitlines()
    ]
    assert [int(each["sequence"]) for each in story] == list(range(1, len(story) + 1))
    assert story[-1]["execution_changed"]["phase"] == "FAILED"


def test_the_manuals_examples(sandbox, url):
    env = {
        "url": url,
        "FLYTE_PLATFORM_URL": sandbox.endpoint,
        "FLYTE_PLATFORM_INSECURE": "true",
    }
    expected = {
        "`executions`": url.rsplit("/", 1)[1],
        "`logs`": "element 2, try 0",
        "`events`": "node first succeeded",
    }
    for example in examples("docs/using/command-line.md", "sh"):
        assert expected.pop(example.heading) in example.run(env=env)
    assert not expected
