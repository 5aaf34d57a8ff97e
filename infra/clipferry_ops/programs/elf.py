"""Reads and shrinks Linux binaries. In Python, because a Mac has no tools for them."""

import struct
from pathlib import Path

from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

# Where a 64-bit ELF header describes its section table.
SECTION_TABLE_OFFSET_AT = 0x28
SECTION_COUNT_AND_NAMES_AT = 0x3C


def needed_libraries(binary: Path) -> list[str]:
    with binary.open("rb") as file:
        return [
            tag.needed  # type: ignore[attr-defined]  # pyelftools adds it to tags of this type.
            for segment in ELFFile(file).iter_segments()
            if isinstance(segment, DynamicSegment)
            for tag in segment.iter_tags("DT_NEEDED")
        ]


def strip(binary: Path) -> None:
    """Cut off what follows the last segment: symbols and debug data, which no loader reads."""
    with binary.open("r+b") as file:
        segments = ELFFile(file).iter_segments()
        file.truncate(max(segment["p_offset"] + segment["p_filesz"] for segment in segments))
        # The section table went with them, so the header must not point to it.
        file.seek(SECTION_TABLE_OFFSET_AT)
        file.write(struct.pack("<Q", 0))
        file.seek(SECTION_COUNT_AND_NAMES_AT)
        file.write(struct.pack("<HH", 0, 0))
