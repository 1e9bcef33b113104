"""What a task does in a pod. As a program, it takes the three arguments of `work`."""

import signal
import socket
import sys
import time

BEAT_SECONDS = 0.2


def work(journal: str, prefix: str, seconds: float) -> None:
    """A container can die unwarned, so it keeps noting a stop. The last note counts."""

    def append(file: str, line: str) -> None:
        with open(file, "a") as lines:
            lines.write(f"{line} {prefix}\n")

    append(f"{journal}.pods", socket.gethostname())
    now = time.time()
    # One write, so that no start is left without a stop.
    append(journal, f"{now} start {prefix}\n{now} stop")
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(BEAT_SECONDS)
        append(journal, f"{time.time()} stop")


if __name__ == "__main__":
    # As process 1 it would otherwise ignore the signal.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    work(sys.argv[1], sys.argv[2], float(sys.argv[3]))
