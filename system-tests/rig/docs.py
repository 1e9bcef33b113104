"""Finds the examples in the manual, so that tests can run them as they are printed."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rig.package import LAUNCHER, ROOT
from rig.processes import PATIENCE

PART = re.compile(
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```$|^#+ (?P<heading>[^\n]*)$",
    re.MULTILINE | re.DOTALL,
)
INTERPRETERS = {
    "sh": ["bash", "-euo", "pipefail", "-c"],
    "python": [sys.executable, "-c"],
}


@dataclass(frozen=True)
class Example:
    heading: str
    language: str
    code: str

    def run(
        self,
        replacing: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: Path = ROOT,
    ) -> str:
        """What it prints. It must succeed, with `turboprop` and `pyflyte` on the path.

        `replacing` swaps texts that are only right for a reader, such as a port.
        """
        code = self.code
        for printed, actual in (replacing or {}).items():
            code = code.replace(printed, actual)
        path = f"{LAUNCHER.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            [*INTERPRETERS[self.language], code],
            cwd=cwd,
            env={**os.environ, "PATH": path, **(env or {})},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        if done.returncode:
            raise AssertionError(
                f"The example under '{self.heading}' ended with {done.returncode}:\n"
                f"{code}\n{done.stdout}{done.stderr}"
            )
        return done.stdout


def examples(page: str, *languages: str) -> list[Example]:
    """The fenced blocks of a page such as `docs/reference/api.md`, in order: all, or those named."""
    found = []
    heading = ""
    for part in PART.finditer((ROOT / page).read_text()):
        if part["heading"]:
            heading = part["heading"]
        elif not languages or part["language"] in languages:
            found.append(Example(heading, part["language"], part["code"]))
    if not found:
        raise AssertionError(f"{page} has no examples in {languages}")
    return found
