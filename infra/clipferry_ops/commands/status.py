"""`clipferry status`, and the switch that it shows: `pause` and `resume`."""

from typing import TYPE_CHECKING

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.terminal import moment, percent, size, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.health import DeliveredShare, Health


@on_stack
def status(connection: "Connection") -> Report:
    """Show the delivered share, queues, alarms and sites.

    It exits with 3 on a bad share, an alarm, a dead letter, or a site that failed
    within the hour and has no working route. `taken` counts messages that are
    being worked on or are deferred.
    """
    from clipferry_ops.health import read_health

    with waiting("Asking"):
        health = read_health(connection)
    return Report(
        health.model_dump(mode="json"),
        headings=("queue", "waiting", "taken", "oldest", "dead letters"),
        rows=[
            (
                name.value,
                f"{it.waiting:,}",
                f"{it.taken:,}",
                "-" if it.oldest_seconds is None else f"{it.oldest_seconds:,.0f} s",
                f"{it.dead_letters:,}",
            )
            for name, it in health.queues.items()
        ],
        notes=_notes(health),
        exit_code=0 if health.is_well else EXIT_TROUBLE,
    )


@on_stack
def pause(connection: "Connection") -> Report:
    """Hold downloads and broadcasts. Commands and known videos are still answered."""
    return _switch(connection, is_on=True)


@on_stack
def resume(connection: "Connection") -> Report:
    """End the pause. What was held goes on."""
    return _switch(connection, is_on=False)


def _switch(connection: "Connection", *, is_on: bool) -> Report:
    from clipferry.adapters.machine import now
    from clipferry.domain.operations import PAUSE_ID, Pause
    from clipferry.steps.shared.records import update_record
    from clipferry_ops.records import open_table

    table = open_table(connection, now)
    before = table.get(Pause, PAUSE_ID) or Pause(since=now())
    after = update_record(table, before, lambda it: it.switched(is_on=is_on, now=now()))
    if is_on:
        note = f"Paused since {moment(after.since)}. `clipferry resume` ends it."
    else:
        note = "Resumed. What was held goes on." if before.is_on else "It was not paused."
    return Report({"is_paused": after.is_on, "was_paused": before.is_on}, notes=[note])


def _share(it: "DeliveredShare") -> str:
    good_links = it.delivered + it.faults
    return f"{percent(it.share)} ({it.delivered:,} of {good_links:,})" if good_links else "no links"


def _notes(health: "Health") -> list[str]:
    from clipferry_ops.health import PROBE_WINDOW
    from clipferry_ops.sites.health_views import health_lines

    paused, probed = health.paused_since, health.last_probe_at
    no_probe = f"none passed in {PROBE_WINDOW.total_seconds() / 3600:g} hours"
    firing = "a local stack has none" if health.alarms is None else f"{len(health.alarms)} firing"
    deliveries = health.deliveries
    verdict = " That is bad: see `clipferry failures`." if deliveries.is_bad else ""
    facts = {
        "delivered": f"{_share(deliveries.recent)} in {deliveries.recent_minutes} minutes, "
        f"{_share(deliveries.today)} today.{verdict}",
        "alarms": firing,
        "paused": f"since {moment(paused)}" if paused else "no",
        "yt-dlp": health.ytdlp,
        "uploaded today": size(health.bytes_uploaded_today),
        "broadcasts": ", ".join(map(" ".join, health.broadcasts.items())) or "none",
        "last probe": f"passed at {moment(probed)}" if probed else no_probe,
    }
    notes = ["", *(f"{name:<16}{value}" for name, value in facts.items())]
    notes += health_lines(health.sites, health.homes)
    if health.rules_error:
        notes += ["", f"The site rules cannot be read, so routes go by id. {health.rules_error}"]
    for alarm in health.alarms or []:
        notes += ["", f"{alarm.name}, since {moment(alarm.since)}", alarm.description]
    return notes
