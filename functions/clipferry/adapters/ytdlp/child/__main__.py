"""Starts the server."""

import gc
import sys
from importlib import import_module

gc.disable()  # The imports make many objects and little garbage. The warm-up turns it on again.
# yt-dlp imports these if it can. It writes no tags for us, and its ciphers load faster by ctypes.
sys.modules.update(dict.fromkeys(("mutagen", "cffi")))  # type: ignore[arg-type]
import_module(f"{__package__}.server").main()
