"""Reading and deciding on a user's or a chat's profile, for the functions and the CLI."""

from datetime import datetime

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.shares import Usage
from clipferry.domain.jobs.job import Job
from clipferry.steps.ports.platform import RecordBatch, Table
from clipferry.steps.shared.records import update_record


def read_profile(source: Table | RecordBatch, peer_id: int, now: datetime) -> ChatProfile:
    """Returns the stored profile, or a blank one that is not stored yet."""
    return source.get(ChatProfile, str(peer_id)) or ChatProfile.new(peer_id, now)


def current_profile(
    table: Table, peer_id: int, now: datetime, found: RecordBatch | None = None
) -> ChatProfile:
    """Follows an upgraded group to its supergroup. `found` is a batch that has read this id."""
    profile = read_profile(table if found is None else found, peer_id, now)
    return read_profile(table, profile.moved_to, now) if profile.moved_to else profile


def group_of(table: Table, user: ChatProfile, now: datetime) -> ChatProfile | None:
    """The group in which the user was last found, provided that it still admits its members."""
    group = current_profile(table, user.group_id, now) if user.group_id else None
    return group if group and group.admits_members else None


def cancel_jobs(table: Table, profile: ChatProfile) -> list[Job]:
    """Returns the jobs, oldest first. Each one's downloader notices, and stops."""
    found = {it.id: it for it in table.get_many([(Job, it) for it in profile.job_ids]).all(Job)}
    return [update_record(table, found[it], Job.cancelled) for it in profile.job_ids if it in found]


def reset_usage(table: Table, profile: ChatProfile, now: datetime) -> None:
    """The record stays, because a running attempt would write its own copy back if it were gone."""
    if usage := table.get(Usage, Usage.of(profile.chat_id, now).id):
        update_record(table, usage, lambda it: it.but(size_bytes=0, seconds=0))
