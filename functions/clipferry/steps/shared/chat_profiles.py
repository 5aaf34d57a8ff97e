"""Looking up the profile of a user or a chat, for the functions and for the operator's CLI."""

from datetime import datetime

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.steps.ports.platform import RecordBatch, Table


def read_profile(source: Table | RecordBatch, peer_id: int, now: datetime) -> ChatProfile:
    """Returns the stored profile, or a blank one that is not stored yet."""
    return source.get(ChatProfile, str(peer_id)) or ChatProfile.new(peer_id, now)


def current_profile(
    table: Table, peer_id: int, now: datetime, found: RecordBatch | None = None
) -> ChatProfile:
    """Follows an upgraded group to its supergroup. `found` is a batch that has read this id."""
    profile = read_profile(table if found is None else found, peer_id, now)
    return read_profile(table, profile.moved_to, now) if profile.moved_to else profile
