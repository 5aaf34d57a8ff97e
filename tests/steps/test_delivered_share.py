"""What the real yt-dlp makes of a site's answer reaches the alarm as a fault, or as none."""

import pytest

from tests.support.chats import ask


@pytest.mark.parametrize(("status", "faults"), [(403, [1]), (429, [1]), (404, [])])
def test_a_refusal_is_a_fault_and_a_bad_link_is_not(bot, site, measured, status, faults):
    ask(bot, site.status(status))
    assert [measured(it) for it in ("JobsFinished", "Faults", "Delivered")] == [[1], faults, []]
