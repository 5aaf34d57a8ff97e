"""Log events. Each has a fixed name and fields, so that it can be searched and counted.

Some are metrics too: adapters/telemetry/metrics.py says which.
"""

import logging

log = logging.getLogger("clipferry")


def log_event(event: str, **fields: object) -> None:
    """Fields are ids, numbers and fixed words: never a link, a title or a message's text."""
    log.info(event, extra=fields)


def log_warning(event: str, **fields: object) -> None:
    log.warning(event, extra=fields)
