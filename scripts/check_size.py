"""Fails if a built function, with its layers, is more than Lambda accepts."""

import os
import sys
from pathlib import Path

from scripts.built_template import BUILD_FOLDER, built_functions

MIB = 2**20
MAX_UNZIPPED_BYTES = 250 * MIB  # Lambda's "250 MB" is 262,144,000 bytes.


def unzipped_bytes(folder: Path) -> int:
    """Count a link as a copy of its target, which is how SAM zips it."""
    return sum(
        Path(parent, name).stat().st_size
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
    )


def check_size(build: Path) -> None:
    too_large = []
    for function in built_functions(build):
        size_bytes = sum(map(unzipped_bytes, (function.code, *function.layers)))
        print(f"{function.name}: {size_bytes / MIB:.1f} of {MAX_UNZIPPED_BYTES // MIB} MiB")
        if size_bytes >= MAX_UNZIPPED_BYTES:
            too_large.append(function.name)
    if too_large:
        sys.exit(f"Too large for Lambda, with layers: {', '.join(too_large)}")


if __name__ == "__main__":
    check_size(BUILD_FOLDER)
