"""Which builds of the programs we use. After a change here, run `make lock`.

QuickJS solves YouTube's challenge in place of Deno, which does not fit in a function beside ffmpeg.
"""

import hashlib
import json
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

CHANNEL = "conda-forge"
SPECS = ("ffmpeg ==9.0.2 gpl*", "quickjs ==2025.09.13")  # Only the GPL build has libx264.
PROGRAMS = ("ffmpeg", "ffprobe", "qjs")
LAMBDA_PLATFORM = "linux-64"
LOCK_FILE = Path(__file__).with_name(f"{LAMBDA_PLATFORM}.lock.json")


@dataclass(frozen=True)
class Package:
    file_name: str  # name-version-build.conda
    sha256: str
    license: str

    @property
    def label(self) -> str:
        return self.file_name.removesuffix(".conda")


def locked_packages() -> list[Package]:
    return [Package(**entry) for entry in json.loads(LOCK_FILE.read_bytes())]


def fingerprint() -> str:
    """Changes with the pins, so an install of older ones is never mistaken for these."""
    return hashlib.sha256(LOCK_FILE.read_bytes()).hexdigest()[:12]


def host_platform() -> str:
    system = "osx" if sys.platform == "darwin" else sys.platform
    machine = platform.machine()
    return f"{system}-{'64' if machine == 'x86_64' else machine}"
