"""Runs a command until our standard input closes, which happens however our parent ends.

It is run by its path, so that it starts without importing the playground.
"""

import os
import subprocess
import sys
import threading

GRACE_SECONDS = 10


def main(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    threading.Thread(target=_end_when_let_go, args=[child], daemon=True).start()
    return child.wait()


def _end_when_let_go(child: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever written, so this waits for the pipe to close.
    child.terminate()
    try:
        child.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
