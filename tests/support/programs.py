"""Puts stand-ins in the place of ffmpeg, ffprobe and qjs."""

import shutil
from pathlib import Path

import pytest

NO_LIBRARY = "#!/bin/sh\necho 'error while loading shared libraries: libx264.so' >&2\nexit 127\n"


class Programs:
    """A folder that is all of PATH, so that a program can also be missing."""

    def __init__(self, folder):
        self.folder = folder
        self.real = {name: Path(shutil.which(name)) for name in ("ffmpeg", "ffprobe", "qjs")}
        self.mend()

    def replace(self, name, content, *, mode=0o755):
        """With no content the program is missing. REAL in a script stands for the real one."""
        path = self.folder / name
        path.unlink()
        if content is not None:
            path.write_text(content.replace("REAL", str(self.real[name])))
            path.chmod(mode)

    def mend(self):
        for name, real in self.real.items():
            (self.folder / name).unlink(missing_ok=True)
            (self.folder / name).symlink_to(real)


@pytest.fixture
def programs(tmp_path_factory, monkeypatch):
    programs = Programs(tmp_path_factory.mktemp("programs"))
    monkeypatch.setenv("PATH", str(programs.folder))
    return programs
