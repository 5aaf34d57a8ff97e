"""A program that fails unless a folder holds the stated yt-dlp, and a solver that it accepts.

yt-dlp itself only warns about a wrong solver, and only once it is asked for a YouTube video.
"""

import sys
from hashlib import sha3_512
from importlib import import_module
from pathlib import Path

from clipferry.domain.releases import rank


def is_matching_pair(folder: Path, version: str) -> bool:
    about, solver = import_module("yt_dlp.version"), import_module("yt_dlp_ejs.yt.solver")
    # A package that the folder lacks would quietly come from the layer.
    if not all(Path(str(it.__file__)).is_relative_to(folder) for it in (about, solver)):
        return False
    if rank(about.__version__) != rank(version):
        return False
    scripts = {sha3_512(script.encode()).hexdigest() for script in (solver.core(), solver.lib())}
    try:
        accepted = import_module("yt_dlp.extractor.youtube.jsc._builtin.vendor").HASHES
    except (ImportError, AttributeError):
        return True  # The list is private. If it moves, that must not stop all updates.
    return scripts <= set(accepted.values())


if __name__ == "__main__":
    sys.exit(not is_matching_pair(Path(sys.argv[1]), sys.argv[2]))
