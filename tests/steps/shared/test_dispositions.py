"""What becomes of a queue message, as a rule and then in the pipeline."""

from datetime import timedelta
from unittest.mock import patch

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.jobs.retries import update_outage_delay
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import FloodWait, Outage
from clipferry.steps.shared.dispositions import Disposition, Receive, decide, run_step
from tests.support.bugs import StagedBug

DONE, DEAD = Disposition(), Disposition(is_dead=True)


def back_in(seconds):
    return Disposition(wait=timedelta(seconds=seconds))


@pytest.mark.parametrize(
    ("error", "receives", "age_seconds", "least_wait", "expected"),
    [
        (None, 1, 0, None, DONE),
        (None, 900, 0, update_outage_delay, DONE),
        (FloodWait(timedelta(seconds=40)), 900, 0, None, back_in(40)),
        (FloodWait(timedelta()), 1, 0, None, back_in(0)),
        (Outage("down"), 1, 0, None, back_in(1)),
        (Outage("down"), 5, 600, None, back_in(60)),
        (Outage("down"), 900, 86_400, None, back_in(900)),
        (Outage("down"), 3, 5, update_outage_delay, back_in(16)),
        (Outage("down"), 3, 600, update_outage_delay, back_in(60)),
        (KeyError(), 1, 600, None, back_in(1)),
        (KeyError(), 4, 0, None, back_in(8)),
        (KeyError(), 4, 0, update_outage_delay, back_in(8)),
        (KeyError(), 5, 0, None, DEAD),
        (KeyError(), 900, 0, None, DEAD),
    ],
)
def test_a_disposition_follows_from_the_error_and_the_receive(
    error, receives, age_seconds, least_wait, expected
):
    assert decide(error, Receive(receives, timedelta(seconds=age_seconds), least_wait)) == expected


@pytest.mark.parametrize(
    ("errors", "finished", "expected", "last_event"),
    [
        ({}, ["abandon", "dead_letter"], DEAD, "message_failed"),
        ({"abandon": KeyError()}, ["dead_letter"], DEAD, "abandon_failed"),
        ({"abandon": Outage("down")}, [], back_in(1), "message_deferred"),
        ({"dead_letter": Outage("down")}, ["abandon"], back_in(1), "message_deferred"),
    ],
)
def test_giving_up_survives_a_second_bug_and_waits_out_an_outage(
    errors, finished, expected, last_event, logged
):
    calls = []

    def call(name):
        if name in errors:
            raise errors[name]
        calls.append(name)

    disposition = run_step(
        lambda: 1 / 0,
        Receive(5, timedelta()),
        abandon=lambda: call("abandon"),
        dead_letter=lambda: call("dead_letter"),
        describe_bug=lambda _: {},
    )

    assert (disposition, calls, logged()[-1]["message"]) == (expected, finished, last_event)


def test_a_staged_bug_is_retried_and_then_explained_and_dead_lettered(bot, telegram, site):
    chat = telegram.private_chat()
    chat.send(site.video("Cats").url)
    with patch.object(bot.downloader.site_rules, "current", side_effect=StagedBug) as buggy:
        bot.run()

    (answer,) = chat.bot_messages()
    assert buggy.call_count == 5
    assert answer.text.startswith(explanation(Reason.CRASHED, words_for(None)))
    assert [type(it) for it in bot.dead_letters] == [Download]


def test_a_real_bug_fails_the_test_at_once(bot, telegram, site):
    telegram.private_chat().send(site.video("Cats").url)
    with (
        patch.object(bot.downloader.site_rules, "current", side_effect=KeyError) as buggy,
        pytest.raises(KeyError),
    ):
        bot.run()

    assert (buggy.call_count, bot.dead_letters) == (1, [])
