"""/stats: the whole bot's figures in a few lines, for admins."""

from datetime import timedelta

from clipferry.domain.chat.chat_profiles import AUDIENCE
from clipferry.domain.chat.updates import MessageUpdate
from clipferry.domain.jobs.tallies import SHARE_WINDOW, TOTALS_DAYS, Counts
from clipferry.domain.views.statuses import megabytes
from clipferry.domain.views.wording import Words
from clipferry.steps.shared.totals import read_stats
from clipferry.steps.worker.context import UpdateContext


def show_stats(context: UpdateContext, message: MessageUpdate) -> None:
    """The figures name nobody, so an admin may ask for them in a group too."""
    table, words = context.worker.table, context.words
    stats = read_stats(table, context.worker.now())
    text = words.stats.format(
        minutes=SHARE_WINDOW // timedelta(minutes=1),
        recent=_line(stats.recent, words),
        today=_line(stats.today, words),
        days=TOTALS_DAYS,
        month=_line(stats.month, words),
        chats=table.count(AUDIENCE),
    )
    context.reply(text)


def _line(counts: Counts, words: Words) -> str:
    line = words.stats_counts.format(
        links=counts.links,
        delivered=counts.delivered,
        size=megabytes(counts.delivered_bytes),
        failed=counts.failed,
    )
    if counts.share is None:
        return line
    # Rounded down, so that 100% means that no good link failed.
    percent = 100 * counts.delivered // (counts.delivered + counts.faults)
    return f"{line} {words.stats_share.format(percent=percent)}"
