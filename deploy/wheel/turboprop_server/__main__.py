"""The `turboprop` command, which hands its process over to the package's launcher."""

import os
import shutil
import signal
import sys
from pathlib import Path

LAUNCHER = Path(__file__).with_name("home") / "bin" / "turboprop"


def main() -> None:
    variables = {**os.environ, "SANDBOX_PYTHON": sys.executable}
    # The launcher and PostgreSQL use the system's tools, even if PATH is only this environment.
    if not shutil.which("sed"):
        variables["PATH"] = os.pathsep.join([*os.get_exec_path(), os.defpath])
    # Python ignores these, and every task would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve("/bin/sh", ["sh", str(LAUNCHER), *sys.argv[1:]], variables)


if __name__ == "__main__":
    main()
