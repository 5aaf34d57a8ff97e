"""What is kept to tell one user's bad links from an outage."""

from clipferry.domain.jobs.faults import UserFaults
from clipferry.steps.shared.history import erase_history


def test_a_refused_link_counts_once_and_forgetting_erases_its_trace(bot, telegram, site, measured):
    chat, link, table = telegram.private_chat(), site.status(403).url, bot.worker.table
    for _ in range(2):
        chat.send(link)
        bot.run()

    assert (len(measured("JobsFinished")), len(table.get(UserFaults, str(chat.id)).links)) == (2, 1)
    erase_history(table, chat.id)
    assert table.get(UserFaults, str(chat.id)) is None
