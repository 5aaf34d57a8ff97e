"""The bot's admins: the one-time link that makes one, and taking the rights away again."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from clipferry.adapters.machine import now
from clipferry.domain.chat.access import AccessPolicy
from clipferry.domain.chat.admins import LINK_LIFETIME, LINK_PREFIX, MAX_ADMINS, SECRET_BYTES
from clipferry.domain.values import UserId
from clipferry.steps.shared.admins import read_admins
from clipferry.steps.shared.records import update_record
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install import stack
from clipferry_ops.install.bot import Bot, http_client
from clipferry_ops.records import open_table, table_errors_explained
from clipferry_ops.template import Template


@dataclass(frozen=True)
class IssuedLink:
    url: str
    expires_at: datetime


def bot_username(connection: Connection) -> str:
    if not (token := stack.read_secret(connection, stack.TOKEN)):
        raise CommandFailed("The stack has no bot yet. Run `clipferry setup`.")
    with http_client(stack.telegram_url(connection)) as http:
        return str(Bot(http, token).call("getMe")["username"])


def make_admin_link(connection: Connection, bot_username: str) -> IssuedLink:
    """Voids any earlier link. Only its hash is stored, so the link cannot be shown again."""
    table, at = open_table(connection, now), now()
    parameter = LINK_PREFIX + secrets.token_hex(SECRET_BYTES)
    with table_errors_explained():
        admins = read_admins(table)
        if len(admins.user_ids) >= MAX_ADMINS:
            raise CommandFailed(
                f"Links have made {MAX_ADMINS} admins, which is the most. "
                "Take one's rights away with `clipferry admin revoke`."
            )
        update_record(table, admins, lambda it: it.inviting(parameter, at))
    return IssuedLink(f"https://t.me/{bot_username}?start={parameter}", at + LINK_LIFETIME)


def configured_admin_ids(connection: Connection) -> set[int]:
    """Those in the stack's AdminIds, which only a deploy changes."""
    return set(map(int, connection.parameters.get("AdminIds", "").replace(",", " ").split()))


def admin_ids(connection: Connection) -> list[int]:
    """Those in AdminIds, and those who have opened a link."""
    with table_errors_explained():
        linked = read_admins(open_table(connection, now)).user_ids
    return sorted({*configured_admin_ids(connection), *linked})


def access_policy(connection: Connection) -> AccessPolicy:
    """The policy that the stack's worker follows."""
    given = {**Template.load().parameters, **connection.parameters}
    return AccessPolicy(
        is_open=given["Access"] == "open",
        admin_ids=frozenset(map(UserId, admin_ids(connection))),
        serves_members=given["GroupMembers"] == "on",
        daily_links=int(given["DailyLinks"]),
        daily_bytes=int(given["DailyBytes"]),
    )


def revoke_admin(connection: Connection, user_id: int) -> bool:
    """Returns whether a link had made this user an admin."""
    table = open_table(connection, now)
    with table_errors_explained():
        before = read_admins(table)
        update_record(table, before, lambda it: it.without(user_id))
    return user_id in before.user_ids
