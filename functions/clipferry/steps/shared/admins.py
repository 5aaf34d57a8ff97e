"""Reading the record of the admins whom a link has made, for the worker and the CLI."""

from clipferry.domain.chat.admins import ADMINS_ID, Admins
from clipferry.steps.ports.platform import Table


def read_admins(table: Table) -> Admins:
    """Returns the stored record, or an empty one that is not stored yet."""
    return table.get(Admins, ADMINS_ID) or Admins.none()
