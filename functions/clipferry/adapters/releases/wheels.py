"""Reads a wheel without installing or running it."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from email.parser import BytesHeaderParser
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from clipferry.domain.releases import RejectionReason, is_version
from clipferry.steps.ports.releases import BadRelease

# About ten times yt-dlp's. Two such wheels and their bundle fit in Lambda's default disk.
MAX_FILES = 10_000
MAX_UNPACKED_BYTES = 100 * 2**20

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_SOLVER_PIN = re.compile(r"yt[-_.]dlp[-_.]ejs *\(? *== *([^\s;,)]+)", re.IGNORECASE)


def pinned_solver(wheel: bytes) -> str:
    """The version of yt-dlp-ejs that this yt-dlp asks for."""
    with _opened(wheel) as archive:
        names = filter(_METADATA.fullmatch, archive.namelist())
        headers = [BytesHeaderParser().parsebytes(archive.read(name)) for name in names]
    requirements = (str(line) for it in headers for line in it.get_all("Requires-Dist", []))
    pins = {found[1] for found in map(_SOLVER_PIN.match, requirements) if found}
    if len(pins) != 1 or not is_version(pin := pins.pop()):
        raise BadRelease(RejectionReason.BAD_PACKAGE, "solver_not_pinned")
    return pin


def unpack_package(wheel: bytes, package: str, folder: Path) -> None:
    """Only that package: the folder comes first on the path, where it could shadow any other."""
    with _opened(wheel) as archive:
        # zipfile drops `..` from a name, makes no links, and reads no more than the stated size.
        members = [it for it in archive.namelist() if it.startswith(f"{package}/")]
        archive.extractall(folder, members)


@contextmanager
def _opened(wheel: bytes) -> Iterator[ZipFile]:
    try:
        with ZipFile(BytesIO(wheel)) as archive:
            files = archive.infolist()
            if len(files) > MAX_FILES or sum(it.file_size for it in files) > MAX_UNPACKED_BYTES:
                raise BadRelease(RejectionReason.BAD_PACKAGE, "wheel_too_large")
            yield archive
    except (BadZipFile, EOFError, NotImplementedError, zlib.error):
        raise BadRelease(RejectionReason.BAD_PACKAGE, "wheel_unreadable") from None
