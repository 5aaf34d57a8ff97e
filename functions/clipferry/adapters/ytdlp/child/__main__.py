"""Starts the server."""

import gc
from importlib import import_module

gc.disable()  # The imports make many objects and little garbage. The warm-up turns it on again.
import_module(f"{__package__}.server").main()
