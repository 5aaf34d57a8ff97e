"""What tells a new stack from one that has lost its token."""

from datetime import datetime

from clipferry.domain.records import NEVER, Record

FIRST_SETUP_ID = "first"


class FirstSetup(Record):
    """Once it is stored, a missing token is an outage."""

    KIND = "setup"
    IS_CACHE = True

    id: str = FIRST_SETUP_ID
    expires_at: datetime = NEVER
