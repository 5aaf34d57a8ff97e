"""Who gets the stack's pages and notices."""

import re
from dataclasses import dataclass

from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed

TOPICS = {"pages": "PagesTopic", "notices": "NoticesTopic"}
MAX_ADDRESS_CHARS = 254  # SMTP's limit.
CONFIRM = "Open the link in each message from AWS Notifications, within 48 hours. Look in spam too."

_WORD, _LABEL = r"[\w!#$%&'*+/=?^`{|}~-]+", r"[a-z\d]([a-z\d-]*[a-z\d])?"
_ADDRESS = re.compile(rf"{_WORD}(\.{_WORD})*@({_LABEL}\.)+{_LABEL}", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Subscribers:
    """The endpoints of one topic. An https one holds its integration's key, so print none."""

    confirmed: tuple[str, ...]
    pending: tuple[str, ...]


def email_address(text: str) -> str:
    address = text.strip()
    if len(address) > MAX_ADDRESS_CHARS:
        raise CommandFailed(f"An e-mail address has at most {MAX_ADDRESS_CHARS} characters.")
    if not _ADDRESS.fullmatch(address):
        raise CommandFailed(
            f"{address!a} is not one e-mail address in ASCII, such as you@example.com."
        )
    return address


def read_subscribers(connection: Connection, topic: str) -> Subscribers:
    """A stack that lacks the topic has none."""
    if not (arn := connection.resources.get(TOPICS[topic])):
        return Subscribers((), ())
    pages = connection.client("sns").get_paginator("list_subscriptions_by_topic")
    # In place of its ARN, a subscription may also say PendingConfirmation or Deleted.
    found = list(pages.paginate(TopicArn=arn).search("Subscriptions[].[SubscriptionArn, Endpoint]"))
    return Subscribers(
        confirmed=tuple(it or "" for state, it in found if state.startswith("arn:")),
        pending=tuple(it or "" for state, it in found if state == "PendingConfirmation"),
    )


def subscribe(connection: Connection, address: str) -> bool:
    """Whether the address must be confirmed. If it already had to be, SNS asks once more."""
    needs_confirming = False
    for topic, logical_id in TOPICS.items():
        if address.lower() not in map(str.lower, read_subscribers(connection, topic).confirmed):
            connection.client("sns").subscribe(
                TopicArn=connection.resource(logical_id), Protocol="email", Endpoint=address
            )
            needs_confirming = True
    return needs_confirming
