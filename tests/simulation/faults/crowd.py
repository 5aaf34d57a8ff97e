"""The users who come with a run's pressure. The story notes their links, and presses for them."""

from clipferry.domain.failures import Reason
from tests.simulation.faults.story import GROUP, Video
from tests.simulation.world.world import ADMIN_ID

HOSTILE_ID, BYSTANDER_ID = 66, 40
_FIRST_SLOW_USER, _FIRST_TO_ASK = 41, 45
_HOSTILE_CHATS = (HOSTILE_ID, GROUP, -61)
_MEMBERS = ((GROUP, 22), (GROUP, 22), (GROUP, 23), (22, 22))
_ENDLESS_BYTES = 10**11


class Crowd:
    def __init__(self, world, story, kinds, random, tell):
        self._world, self._story, self._random, self._tell = world, story, random, tell
        if "small" in kinds:
            self._fill_the_downloaders()
        if "batches" in kinds or "quotas" in kinds:
            self._send_batches()
        if "hostile" in kinds:
            self._flood()

    def _fill_the_downloaders(self):
        random = self._random
        for user_id in range(_FIRST_SLOW_USER, _FIRST_SLOW_USER + random.choice((0, 3, 3, 4))):
            video = self._publish("slow.example", **self._slowness())
            self._send(random.uniform(0, 4), (user_id, user_id), [video])

    def _send_batches(self):
        """Members send several links at once, some of which the bot has come to know."""
        random, story = self._random, self._story
        known = [self._publish("known.example") for _ in range(random.choice((1, 2)))]
        self._send(0, (_FIRST_TO_ASK, _FIRST_TO_ASK), known)
        videos = [*known, random.choice(story.videos)]
        videos += [story.publish(), self._publish("slow.example", **self._slowness())]
        first_seconds, span_seconds = random.uniform(2, 10), random.choice((0.05, 3, 10))
        for _ in range(random.choice((1, 2, 3))):
            batch = random.sample(videos, random.choice((1, 2, 2, 3)))
            seconds = first_seconds + random.uniform(0, span_seconds)
            self._send(seconds, random.choice(_MEMBERS), batch)

    def _flood(self):
        """The hostile user stays under the twenty acts in ten seconds that would mute them."""
        random, story = self._random, self._story
        is_endless, span_seconds = random.random() < 0.25, random.choice((0, 3, 10))

        def drip():
            if is_endless:
                return self._publish("drip.example", fetch_seconds=10, size_bytes=_ENDLESS_BYTES)
            return self._publish("drip.example", **self._slowness())

        messages = [(it, random.choice((1, 2))) for it in _HOSTILE_CHATS]
        if random.random() < 0.1:  # More than one user may have open in a chat.
            messages += [(random.choice(_HOSTILE_CHATS), 8)] * 3
        for chat_id, count in messages:
            videos = [drip() for _ in range(count)]
            if random.random() < 0.2:  # Others may come to wait for this one.
                videos[0] = random.choice(story.videos)
            self._send(random.uniform(0, span_seconds), (chat_id, HOSTILE_ID), videos)
        for _ in range(random.choice((1, 2))):
            story.at(random.uniform(0, span_seconds), story.choose_inline, HOSTILE_ID, drip())
        video = self._publish("calm.example")
        self._send(random.uniform(0.5, 8), (BYSTANDER_ID, BYSTANDER_ID), [video])
        if random.random() < 0.5:
            story.at(random.uniform(0, random.choice((0.3, 5, 20))), self._remove)

    def _remove(self):
        self._tell(f"ADMIN removes {HOSTILE_ID}")
        self._world.say(ADMIN_ID, command="remove", arguments=str(HOSTILE_ID))

    def _send(self, seconds, place, videos):
        self._story.at(seconds, self._story.send_links, place, videos)

    def _slowness(self):
        stage = self._random.choice(("fetch", "fetch", "resolve", "encode"))
        return {f"{stage}_seconds": self._random.choice((6, 12))}

    def _publish(self, host, **traits):
        url = self._world.sites.video("Film", host=host, **traits)
        if traits.get("size_bytes") == _ENDLESS_BYTES:
            return Video("endless", (url,), (f"{url}#0",), Reason.TOO_LARGE)
        return Video("slow" if traits else "plain", (url,), (f"{url}#0",), None)
