"""One thin module a function: read the settings, wire the adapters, call the step."""
