"""Whether this machine's programs work."""

import shutil

from clipferry.adapters.ffmpeg.process import check_works
from clipferry.adapters.ytdlp.quickjs import check_quickjs


def check_programs() -> None:
    """Raises PROGRAM_FAILED. A machine with no QuickJS at all still serves all but YouTube."""
    check_works("ffprobe", "ffmpeg")
    if shutil.which("qjs"):
        check_quickjs()
