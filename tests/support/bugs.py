"""Tells a bug that a test has staged from a real one, which must fail the test at once."""

from clipferry.adapters.telemetry.logs import describe


class StagedBug(Exception):
    """The harnesses retry and dead-letter its message, as the deployed consumer does any bug's."""


def describe_staged(error):
    if not isinstance(error, StagedBug):
        raise error
    return describe(error)
