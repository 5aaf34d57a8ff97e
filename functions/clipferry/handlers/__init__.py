"""One thin module a function: read the settings, wire the adapters, call the step."""

import gc

# A cold start makes many objects and little garbage. At the default threshold, looking for that
# garbage takes a fifth of its time.
gc.set_threshold(50_000)
