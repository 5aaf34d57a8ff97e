"""Pure rules and models: no I/O and no clock."""
