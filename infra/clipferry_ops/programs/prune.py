"""Cuts conda's packages down to what the programs load, so that they fit in a Lambda layer."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from clipferry_ops.programs import elf
from clipferry_ops.programs.pins import PROGRAMS

GLIBC = {
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "libresolv.so.2",
    "librt.so.1",
}

# Lambda puts a layer's lib/ on LD_LIBRARY_PATH, where ffmpeg's OpenSSL and libstdc++ could stand
# in for the runtime's own. So they go in bin/shared/. The two paths are the same length, which
# lets us swap them without moving anything else in the binary.
CONDA_RPATH = b"$ORIGIN/../lib\0"
OUR_RPATH = b"$ORIGIN/shared\0"


def loaded_files(packages: Iterable[Path]) -> dict[str, Path]:
    """Find the programs, and each library that they link, among unpacked packages."""
    available = {
        path.name: path
        for package in packages
        for pattern in ("bin/*", "lib/*.so*", "lib/pulseaudio/*.so*")
        for path in package.glob(pattern)
        if path.is_file()
    }
    loaded: dict[str, Path] = {}
    wanted = set(PROGRAMS)
    while wanted:
        name = wanted.pop()
        loaded[name] = available[name]
        wanted |= set(elf.needed_libraries(loaded[name])) - GLIBC - loaded.keys()
    return loaded


def copy_programs(packages: Iterable[Path], bin_folder: Path) -> None:
    """Copy each file once, under the name it is loaded by: SAM would zip a link as a copy."""
    (bin_folder / "shared").mkdir(parents=True)
    for name, source in loaded_files(packages).items():
        if name in PROGRAMS:
            target = bin_folder / name
            target.write_bytes(source.read_bytes().replace(CONDA_RPATH, OUR_RPATH))
        else:
            target = bin_folder / "shared" / name
            shutil.copyfile(source, target)
        elf.strip(target)
        target.chmod(0o755)
