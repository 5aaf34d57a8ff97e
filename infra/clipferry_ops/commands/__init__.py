"""One module a command group. Each imports its work only when run, so that `--help` is quick."""
