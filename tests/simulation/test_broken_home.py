"""A home machine's own fault sends the link back to Lambda's other routes."""

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from tests.simulation.test_home import KNOWN, has_video, is_told, visits, world

__all__ = ["world"]

PROXY = "http://proxy.example:8080"


@pytest.mark.parametrize("reason", [Reason.PROGRAM_FAILED, Reason.LOW_MEMORY])
@pytest.mark.parametrize("later_routes", [(), (PROXY,)])
def test_lambda_goes_on_and_logs_it(world, caplog, reason, later_routes):
    def fail_at_home(call):
        if call.name == "Transcoder.prepare" and world.kernel.task.name == "home":
            raise VideoUnavailable(reason)

    caplog.set_level("WARNING", "clipferry")
    routes = ("direct", "home", *later_routes)
    world.sites.rules = [SiteRule(domain=KNOWN, routes=routes)]
    world.kernel.watchers.append(fail_at_home)
    world.start_home()
    update = world.say(10, world.sites.video("Film", host=KNOWN))
    world.settle()

    assert [route for _, route in visits(world)] == [*routes]
    assert has_video(world, update) if later_routes else is_told(world, update, reason)
    assert [it.reason for it in caplog.records if it.msg == "home_failed"] == [reason]
