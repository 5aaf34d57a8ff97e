"""What becomes of a queue message, as a rule and then in the pipeline."""

from datetime import timedelta
from unittest.mock import patch

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.jobs.retries import LONGEST_WAIT
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import FloodWait, Outage
from clipferry.steps.shared.dispositions import Disposition, Receive, run_step
from tests.support.bugs import StagedBug

DONE, DEAD = Disposition(), Disposition(is_dead=True)


def back_in(seconds):
    return Disposition(wait=timedelta(seconds=seconds))


def dispose(error, receives=1, age_seconds=0, bugs=0):
    def step():
        if error:
            raise error

    return run_step(
        step,
        Receive(receives, timedelta(seconds=age_seconds)),
        count_bug=lambda: bugs,
        abandon=lambda: None,
        dead_letter=lambda: None,
        describe_bug=lambda _: {},
    )


@pytest.mark.parametrize(
    ("error", "receives", "age_seconds", "bugs", "expected"),
    [
        (None, 900, 0, 0, DONE),
        (FloodWait(timedelta(seconds=40)), 400, 0, 0, back_in(40)),
        (FloodWait(timedelta()), 1, 0, 0, back_in(0)),
        (Outage("down"), 1, 0, 0, back_in(1)),
        (Outage("down"), 5, 600, 0, back_in(60)),
        (Outage("down"), 400, 86_400, 0, back_in(900)),
        (KeyError(), 1, 600, 1, back_in(1)),
        (KeyError(), 900, 0, 1, back_in(1)),
        (KeyError(), 900, 0, 4, back_in(8)),
        (KeyError(), 5, 0, 5, DEAD),
    ],
)
def test_a_disposition_follows_from_the_error_and_the_bugs_so_far(
    error, receives, age_seconds, bugs, expected
):
    assert dispose(error, receives, age_seconds, bugs) == expected


def test_a_message_that_polls_without_a_pause_still_lasts_as_long_as_a_job_may_wait():
    waits = [dispose(FloodWait(timedelta()), receives).wait for receives in range(1, 1000)]
    assert sum(waits, timedelta()) > LONGEST_WAIT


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
        count_bug=lambda: 5,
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
