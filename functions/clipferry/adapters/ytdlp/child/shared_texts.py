"""A bounded cache in memory, which a session can fill for the sessions after it."""

import mmap
import struct
import time
from hashlib import sha256

# YouTube's player takes two entries: its script of 2.7 MB, and the solver's form of 3.8 MB.
MAX_ENTRIES = 8
MAX_ENTRY_BYTES = 8 * 1024 * 1024

# The digest of the key, the digest of the key and the text, the text's size, and its last use.
_HEADER = struct.Struct("32s32sQQ")


class SharedTexts:
    """A few texts in memory that all later forks share. The one unused for longest makes room.

    The memory has no name, so it goes with the last of those processes, however they end. There is
    no lock for a killed child to hold: an entry that is half written, or that two children wrote at
    once, fails its checksum and counts as missing.
    """

    def __init__(self) -> None:
        self.slots = [mmap.mmap(-1, MAX_ENTRY_BYTES) for _ in range(MAX_ENTRIES)]

    def get(self, key: str) -> str | None:
        name = _digest(key)
        for slot in self.slots:
            stored_name, checksum, size_bytes, _ = _HEADER.unpack_from(slot)
            if stored_name != name:
                continue
            content = slot[_HEADER.size : _HEADER.size + size_bytes]
            if sha256(name + content).digest() == checksum:
                _HEADER.pack_into(slot, 0, name, checksum, size_bytes, time.monotonic_ns())
                return content.decode(errors="surrogatepass")
        return None

    def put(self, key: str, text: str) -> None:
        """A text that is too large for an entry is not kept."""
        name, content = _digest(key), text.encode(errors="surrogatepass")
        if _HEADER.size + len(content) > MAX_ENTRY_BYTES:
            return

        def worth(slot: mmap.mmap) -> tuple[bool, int]:
            stored_name, _, _, last_use = _HEADER.unpack_from(slot)
            # A corrupt time in the future must not hold its slot for ever.
            return stored_name != name, last_use if last_use <= time.monotonic_ns() else 0

        checksum = sha256(name + content).digest()
        entry = _HEADER.pack(name, checksum, len(content), time.monotonic_ns()) + content
        min(self.slots, key=worth)[: len(entry)] = entry


def _digest(key: str) -> bytes:
    return sha256(key.encode()).digest()
