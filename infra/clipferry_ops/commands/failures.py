"""`clipferry failures`, and `clipferry retry` for when their cause is mended."""

from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import aligned, moment, percent, progress_bar, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.failures import Failures, Selection

Since = Annotated[
    str,
    typer.Option(
        metavar="TIME",
        help="A duration such as 90m, 2h or 3d, or a time such as '2030-01-31 18:00', which is in "
        "UTC unless it has an offset. Jobs are kept for 15 days.",
    ),
]
Site = Annotated[
    str | None, typer.Option(metavar="DOMAIN", help="Only this site, with its other domains.")
]
Reasons = Annotated[
    list[str] | None,
    typer.Option("--reason", metavar="NAME", help="Only this reason. It can be repeated."),
]

_EXPLANATIONS = {
    "withdrawn": "the link was edited out of its message",
    "forgotten": "the user has sent /forget",
    "removed": "an admin has removed the user or the chat",
    "not_allowed": "the chat is not on the allowlist",
    "chat_gone": "the chat has blocked or removed the bot",
    "cancelled": "the link was sent again, and cancelled",
    "received": "the chat has had the video since",
    "under_way": "the same video is on its way to the chat",
    "too_many_jobs": "the user or the chat has its limit of open links, so run this again later",
    "share_spent": "the user has had today's share, so run this again tomorrow",
    "budget_spent": "the bot has uploaded its DailyBytes, so run this again tomorrow",
}


@on_stack
def failures(
    connection: "Connection",
    since: Since = "24h",
    site: Site = None,
    reasons: Reasons = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Leave out bad links, and refusals by a limit or rule.")
    ] = False,
    chat: Annotated[str | None, typer.Option(metavar="ID", help="Only this chat.")] = None,
    limit: Annotated[
        int, typer.Option(min=0, max=100_000, help="The most to list. The sums cover all.")
    ] = 50,
) -> Report:
    """List recent failures, the latest first, and sum them up by site.

    Links that their users cancelled or declined are left out, unless --reason
    names that. It scans the whole table, and AWS bills the reads.
    """
    from clipferry.adapters.machine import now
    from clipferry.domain.chat.access import read_peer_id
    from clipferry.domain.failures import Reason
    from clipferry.domain.jobs.job import Job
    from clipferry_ops.failures import BY_CHOICE, Selection, list_failures, read_reasons, read_site
    from clipferry_ops.records import scan
    from clipferry_ops.times import read_since

    chat_id = None if chat is None else read_peer_id(chat)
    if chat is not None and chat_id is None:
        raise CommandFailed("--chat takes an id, such as 620000001 or -1001234567890.")
    wanted = read_reasons(reasons or ()) or set(Reason) - BY_CHOICE
    wanted = {it for it in wanted if it.is_fault or not faults}
    selection = Selection(read_since(since, now()), wanted, read_site(site), chat_id)
    with waiting("Scanning the table"):
        found = list_failures(scan(connection, Job), selection, limit=limit)
    return Report(
        found.model_dump(mode="json"),
        notes=[*_failure_lines(found), *_expired(selection), *_unreadable(found.unreadable_jobs)],
        exit_code=EXIT_TROUBLE if found.unreadable_jobs else 0,
    )


@on_stack
def retry(
    connection: "Connection",
    since: Since,
    site: Site = None,
    reasons: Reasons = None,
    all_faults: Annotated[
        bool,
        typer.Option("--all-faults", help="Also the faults of sites, proxies and extractors."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")
    ] = False,
) -> Report:
    """Retry the jobs that failed by our fault since a given time. Mend the cause first.

    Ours are crashed, program_failed, stalled and undeliverable. An unconfirmed
    video may have arrived, so only --reason unconfirmed retries it.

    It skips chats that are no longer served, and what a chat no longer wants or has
    since received, so it is safe to repeat. No quota is charged again, but the
    limits on open links and the daily shares hold. It exits with 3 if those leave
    some jobs for a later run.
    """
    from clipferry.adapters.machine import now
    from clipferry.domain.jobs.job import Job
    from clipferry_ops.failures import BY_CHOICE, Failure, Selection, read_reasons, read_site
    from clipferry_ops.records import on_failure, scan
    from clipferry_ops.retries import Outcome, Retry, default_reasons
    from clipferry_ops.times import read_since

    wanted = read_reasons(reasons or ()) or default_reasons(all_faults=all_faults)
    if wanted & BY_CHOICE:
        raise CommandFailed("What a user has cancelled, declined or ignored is never retried.")
    selection = Selection(read_since(since, now()), wanted, read_site(site))
    run = Retry(connection, selection, is_dry=dry_run)
    with waiting("Scanning the table"):
        run.read(scan(connection, Job))
    with on_failure("Run it again: no job is retried twice."), progress_bar() as bar:
        run.resume()
        done = bar.track(run.run(), len(run.failed), description="Retrying")
        results = [(Failure.of(job), outcome) for job, outcome in done]

    counts = Counter(outcome for _, outcome in results)
    retried, left = counts.pop(Outcome.RETRIED, 0), sum(it.is_postponed for _, it in results)
    names = {Outcome.RETRIED: "would retry"} if dry_run else {}
    rows = [
        (it.reference, it.reason, names.get(outcome, outcome), it.link) for it, outcome in results
    ]
    notes = [*aligned(("reference", "reason", "outcome", "link"), rows), ""] if rows else []
    notes.append(
        f"{'Would retry' if dry_run else 'Retried'} {retried:,} of {len(results):,} "
        f"that failed since {moment(selection.kept_since)}."
    )
    notes += [f"Skipped {count:,}: {_EXPLANATIONS[it]}." for it, count in counts.items()]
    if run.other_faults:
        notes.append(f"{run.other_faults:,} failed by other faults: see --all-faults and --reason.")
    return Report(
        {
            "since": selection.kept_since.isoformat(),
            "is_dry_run": dry_run,
            "retried": retried,
            "left": left,
            "skipped": counts,
            "other_faults": run.other_faults,
            "unreadable_jobs": run.unreadable,
            "jobs": [it.model_dump(mode="json") | {"outcome": outcome} for it, outcome in results],
        },
        notes=[*notes, *_expired(selection), *_unreadable(run.unreadable)],
        exit_code=EXIT_TROUBLE if left or run.unreadable else 0,
    )


def _failure_lines(found: "Failures") -> list[str]:
    if not found.total:
        return [f"No failures since {moment(found.since)}."]
    listed = [
        (f"{it.at:%m-%d %H:%M:%S}", it.reference, it.site, it.reason, it.link)
        for it in found.failures
    ]
    sums = [
        (
            it.site,
            f"{it.failed:,}",
            f"{it.delivered:,}",
            percent(it.delivered_share),
            ", ".join(f"{reason} {count:,}" for reason, count in it.reasons.items()),
        )
        for it in found.sites
    ]
    more = f" Listed: {len(listed):,}, by --limit." if len(listed) < found.total else ""
    return [
        *aligned(("time (UTC)", "reference", "site", "reason", "link"), listed),
        "",
        *aligned(("site", "failed", "delivered", "share", "reasons"), sums),
        "",
        f"Failures since {moment(found.since)}: {found.total:,}.{more}",
    ]


def _expired(selection: "Selection") -> list[str]:
    from clipferry.domain.jobs.queue_messages import RECORD_LIFETIME

    note = f"Jobs are kept for {RECORD_LIFETIME.days} days, so this reaches no further back."
    # The scan takes time, which alone must not bring the note to `--since 15d`.
    return [note] if selection.kept_since - selection.since > timedelta(minutes=15) else []


def _unreadable(count: int) -> list[str]:
    return [f"Jobs left out as unreadable: {count:,}."] if count else []
