"""Sites that struggle, and what the bot does to them. The tests and the benchmark share these."""

from collections import Counter
from typing import NamedTuple

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from tests.simulation.world import World
from tests.simulation.world.sites import Server

HOST = "videos.example"
_AWS_PORTS = ("Table.", "Queue.", "Blobs.")
_LONGEST_SECONDS = 6 * 3600
_EXPLANATIONS = tuple(
    explanation(it, words_for(None)) for it in (Reason.SITE_BUSY, Reason.NETWORK, Reason.CRASHED)
)


class Outcome(NamedTuple):
    chats: int
    arrived: int
    told: int
    """The chats that were given a reason instead."""
    last_seconds: float
    visits: int
    """The requests for a page that the site got."""
    most_at_once: int
    busy_seconds: float
    """For how long downloaders ran that got as far as the site, added up."""
    dead_letters: int
    aws_calls: int


def one_link(chats, *, seed=0, fetch_seconds=None, scale="standard", **server):
    """Further keywords describe the Server."""
    with World(seed, Scale=scale) as world:
        world.sites.servers[HOST] = Server(**server)
        return _ask(world, [world.sites.video("Film", fetch_seconds=fetch_seconds)] * chats)


def many_links(chats, *, seed=0, fetch_seconds=None, scale="standard", max_parallel=None, **server):
    with World(seed, Scale=scale) as world:
        sites = world.sites
        sites.servers[HOST] = Server(**server)
        if max_parallel:
            sites.rules = [SiteRule(domain=HOST, max_parallel=max_parallel)]
        return _ask(world, [sites.video("Film", fetch_seconds=fetch_seconds) for _ in range(chats)])


def _ask(world, links):
    """Each link is sent by a chat of its own, all at once."""
    calls, began, ended = Counter(), {}, {}

    def count(call):
        began.setdefault(world.kernel.task, world.seconds)
        ended[world.kernel.task] = world.seconds
        calls[call.name] += not call.has_happened

    world.kernel.watchers.append(count)
    updates = [world.say(100 + number, link) for number, link in enumerate(links)]
    world.settle(_LONGEST_SECONDS)
    answers, requests = [world.answers(it)[-1] for it in updates], world.sites.requests
    # Ingress sends each update, and a consumer receives each message, outside any function.
    unwatched = len(updates) + sum(it.receives for it in world.queues.values())
    return Outcome(
        chats=len(links),
        arrived=sum(it.file is not None for it in answers),
        told=sum(it.text.words.startswith(_EXPLANATIONS) for it in answers),
        last_seconds=max(it.seconds for it in answers),
        visits=sum(not it.is_media for it in requests),
        most_at_once=max(len(it.others) + 1 for it in requests),
        busy_seconds=sum(ended[task] - began[task] for task in {it.task for it in requests}),
        dead_letters=len(world.dead_letters),
        aws_calls=unwatched + sum(n for name, n in calls.items() if name.startswith(_AWS_PORTS)),
    )
