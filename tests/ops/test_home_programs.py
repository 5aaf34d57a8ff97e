"""A home downloader does not offer itself while one of its programs is broken."""

import pytest

from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.supervisor import require_programs
from tests.support.programs import NO_LIBRARY, programs

__all__ = ["programs"]


@pytest.mark.parametrize("program", ["ffmpeg", "ffprobe", "qjs"])
def test_the_refusal_names_the_program_and_its_error(programs, program):
    programs.replace(program, NO_LIBRARY)

    with pytest.raises(CommandFailed, match=f"{programs.folder / program} does not work.*libx264"):
        require_programs(str(programs.folder))
