"""What the users do in one run. They press what they saw, even if it has changed since."""

from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any, NamedTuple

from clipferry.domain.broadcasts import Control
from clipferry.domain.chat.buttons import Verb
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.updates import InlineChoice, InlineQueryUpdate, Origin, Press
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.steps.ports.chat import PlaceholderResult
from clipferry_ops.template import Template
from tests.simulation.world.media import part_labels
from tests.simulation.world.telegram import Shown
from tests.simulation.world.world import ADMIN_ID

_DEFAULTS = Template.load().parameters
MAX_PARTS, MAX_PARTS_IN_GROUP = int(_DEFAULTS["MaxParts"]), int(_DEFAULTS["MaxPartsInGroup"])
STORAGE_CHAT_ID = -100
SUBSCRIBERS = (50, 51, 52)
GROUP, _GROUP_ADMIN = -20, 29
_PLACES = ((10, 10), (10, 10), (11, 11), (12, 12), (GROUP, 21), (GROUP, 21), (GROUP, 10))
_VIDEOS = {"plain": 8, "slow": 2, "album": 2, "parts": 2, "long": 3, "failing": 3}
_FAILURES = (Reason.REMOVED, Reason.NOT_VIDEO, Reason.BLOCKED, Reason.SITE_ERROR)
# The parts that a video takes at its best quality, and at a lower one if that takes fewer.
_CUTS = (
    (2, None),
    (2, None),
    (2, 1),
    (MAX_PARTS_IN_GROUP + 1, None),
    (MAX_PARTS_IN_GROUP + 1, 2),
    (MAX_PARTS_IN_GROUP + 1, 1),
)
_MOST_PRESSES = 4
_FIRST_RIVAL = 30


class Video(NamedTuple):
    kind: str
    urls: tuple[str, ...]
    """Its own link, and a short one."""
    pieces: tuple[str, ...]
    failure: Reason | None
    reduced_pieces: tuple[str, ...] = ()
    """What a chat gets that does not allow as many parts as `pieces` has."""


@dataclass
class Request:
    """A link, or with no video a command."""

    origin: Origin
    seconds: float
    video: Video | None = None
    job_id: str | None = None
    url: str | None = None
    presses: list[Any] = field(default_factory=list)
    most_presses: int = _MOST_PRESSES

    @property
    def max_parts(self):
        if self.origin.inline_id:
            return 1
        return MAX_PARTS if self.origin.is_private else MAX_PARTS_IN_GROUP

    @property
    def pieces(self):
        """The best cut of the video that its chat allows. It is empty if there is none."""
        video = self.video
        if video.kind != "parts":
            return video.pieces[: 1 if self.origin.inline_id else None]
        cuts = (video.pieces, video.reduced_pieces)
        return next((it for it in cuts if len(it) <= self.max_parts), ())

    def pressed(self, verb):
        return [it for it in self.presses if it.action.verb is verb]


class Story:
    def __init__(self, world, network, random, tell):
        self._network = network
        self._world, self._kernel, self._random, self._tell = world, world.kernel, random, tell
        self.requests, self.broadcast = {}, None
        """The requests are by their job's id, or else by their post."""
        self._inline_requests = {}
        self._eagerness = random.choice((0, 0.2, 0.6))
        self.videos = [self.publish() for _ in range(random.choice((1, 1, 2, 3)))]
        self._places = random.sample(_PLACES, random.choice((1, 2, 3)))
        world.telegram.admins.add((GROUP, _GROUP_ADMIN))
        if random.random() < 0.5:
            profile = ChatProfile.new(10, self._kernel.now())
            world.table.save(profile.choosing("confirm_minutes", 5))

        acts = {self._link: 40, self._help: 6, self._inline: 5, self._burst: 1, self._announce: 1}
        span_seconds = random.choice((0, 0.05, 3, 15))
        for act in random.choices(
            list(acts), list(acts.values()), k=random.choice((1, 2, 2, 3, 4))
        ):
            self._kernel.after(random.uniform(0, span_seconds), act)
        for chat_id in range(_FIRST_RIVAL, _FIRST_RIVAL + network.rivals):
            self._kernel.after(0, self._link, (chat_id, chat_id), self.publish())
        self.last_act_seconds = self._kernel.seconds + span_seconds

    def see(self, origin, shown):
        """The bot has shown a user something."""
        random = self._random
        for action in (it.action for row in shown.text.rows for it in row if it.action):
            request = self.requests.get(action.subject) or self._inline_requests.get(origin.post)
            if (action.verb, action.number) == (Verb.BROADCAST, Control.CONFIRM):
                for _ in range(random.choice((1, 2))):
                    self._soon(partial(self._press, None, origin.but(message_id=shown.id), action))
            elif request and len(request.presses) < request.most_presses:
                chance = {Verb.ACCEPT: 0.8, Verb.DECLINE: 0.3}.get(action.verb, self._eagerness)
                place = origin.but(message_id=shown.id)
                for user_id in (
                    origin.user_id,
                    origin.user_id if origin.is_private else _GROUP_ADMIN,
                ):
                    if random.random() < chance:
                        self._soon(
                            partial(self._press, request, place.but(user_id=user_id), action)
                        )
                    chance /= 2

    def at(self, seconds, act, *arguments):
        self.last_act_seconds = max(self.last_act_seconds, self._kernel.seconds + seconds)
        self._kernel.after(seconds, act, *arguments)

    def send_links(self, place, videos):
        """Its sender presses little, or so many links would get them muted."""
        (chat_id, user_id), urls = place, [it.urls[0] for it in videos]
        origin = self._world.say(chat_id, *urls, by=user_id).origin
        for video, url in zip(videos, urls, strict=True):
            self._expect(origin, video, url).most_presses = int(len(videos) <= 3)

    def choose_inline(self, user_id, video):
        origin = self._world.choose_inline(user_id, video.urls[0])
        self._expect(origin, video, video.urls[0]).most_presses = 0

    def publish(self):
        random, sites = self._random, self._world.sites
        (kind,) = random.choices(list(_VIDEOS), list(_VIDEOS.values()))
        # The cut has dice of its own, so that a new one changes no story without parts.
        parts, reduced_parts = Random(f"cut {self._world.seed} {len(sites.posts)}").choice(_CUTS)
        traits = {
            "slow": {"fetch_seconds": random.choice((6, 6, 10, 40))},
            "album": {"items": 2},
            "parts": {"parts": parts, "reduced_parts": reduced_parts},
            "long": {"duration_seconds": 3600},
        }
        host, short_host = self._network.pick_hosts()
        url = sites.video(kind, host=host, **traits.get(kind, {}))
        short = sites.short_link(url, host=short_host)
        failure = random.choice(_FAILURES) if kind == "failing" else None
        if failure:
            sites.failures[url] = failure
        if kind == "parts":
            reduced = (
                part_labels(f"{url}#0", reduced_parts, is_reduced=True) if reduced_parts else ()
            )
            return Video(kind, (url, short), part_labels(f"{url}#0", parts), None, reduced)
        ends = ("#0", "#1") if kind == "album" else ("#0",)
        return Video(kind, (url, short), tuple(url + it for it in ends), failure)

    def _soon(self, act):
        self.at(self._random.uniform(0, self._random.choice((0.2, 2, 5))), act)

    def _expect(self, origin, video=None, url=None):
        job_id = url and Job.new(origin, url, RequestOptions(), self._kernel.now()).id
        self.requests[job_id or origin.post] = request = Request(
            origin, self._kernel.seconds, video, job_id, url
        )
        what = f"{url} ({video.failure or video.kind}), job {job_id[:8]}" if url else "/help"
        self._tell(f"USER {origin.user_id} in {place_of(origin)} sends {what}")
        return request

    def _link(self, place=None, video=None):
        random = self._random
        chat_id, user_id = place or random.choice(self._places)
        video = video or random.choice(self.videos)
        url = video.urls[random.random() < (0.25 if self._network.is_plain else 0.4)]
        command = "video" if random.random() < 0.1 else None
        self._expect(self._world.say(chat_id, url, command=command, by=user_id).origin, video, url)

    def _help(self, place=None):
        chat_id, user_id = place or self._random.choice(self._places)
        self._expect(self._world.say(chat_id, command="help", by=user_id).origin)

    def _burst(self):
        place = self._random.choice(self._places)
        for _ in range(7):  # More than Telegram lets a chat have at once.
            self._help(place)

    def _inline(self):
        video, origin = self._random.choice(self.videos), Origin.chat(13)
        query_id = self._kernel.new_id()
        self._world.update(InlineQueryUpdate, origin, query_id=query_id, link=video.urls[0])
        self.at(1, self._choose, query_id, origin, video)

    def _choose(self, query_id, origin, video):
        """Telegram's report of the choice races with the placeholder's own button."""
        world, results = self._world, self._world.telegram.answers.get(query_id)
        if results and isinstance(result := results[0], PlaceholderResult):
            origin = origin.but(inline_id=f"inline-{query_id}")
            shown = Shown(0, 0, result.text, None, world.seconds)
            world.telegram.chats[origin.inline_id][0] = shown
            self._inline_requests[origin.post] = self._expect(origin, video, video.urls[0])
            world.update(InlineChoice, origin, offer_id=result.offer_id)
            self.see(origin, shown)

    def _announce(self):
        world = self._world
        if self.broadcast is None:
            for chat_id in SUBSCRIBERS:
                world.table.save(ChatProfile.new(chat_id, self._kernel.now()).but(is_known=True))
            source_id = world.telegram.next_message_id(ADMIN_ID)
            self.broadcast = world.say(ADMIN_ID, command="broadcast", reply_to=source_id)
            self._tell("ADMIN previews a broadcast")

    def _press(self, request, origin, action):
        self._tell(f"USER {origin.user_id} presses {action.verb} on {place_of(origin)}")
        press = self._world.update(Press, origin, query_id=self._kernel.new_id(), action=action)
        if request:
            request.presses.append(press)


def place_of(origin):
    return origin.inline_id or f"{origin.chat_id}/{origin.message_id}"
