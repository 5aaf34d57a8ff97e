"""Admin links, and profiles as the first release left them."""

import json
from types import SimpleNamespace

from clipferry_ops.admins import make_admin_link


def start_command(backend):
    """Makes an admin link, and returns what Telegram sends when somebody opens it."""
    connection = SimpleNamespace(resource=lambda _: backend.table, client=backend.aws.client)
    return "/start " + make_admin_link(connection, "a_bot").url.partition("?start=")[2]


def store_old_profile(backend, peer_id, **fields):
    """That release put a profile in no index list until the bot had served its chat."""
    body = {"v": 1, "id": str(peer_id), "expires_at": "2126-01-01T00:00:00Z", **fields}
    item = {
        "pk": {"S": f"peer#{peer_id}"},
        "revision": {"S": "old"},
        "expires_at": {"N": "4922899200"},
        "body": {"S": json.dumps(body)},
    }
    backend.aws.client("dynamodb").put_item(TableName=backend.table, Item=item)
