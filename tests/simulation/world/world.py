"""The whole bot, from the updates queue on, and what its users can do to it."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import count

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.updates import (
    Command,
    InlineChoice,
    InlineQueryUpdate,
    MessageUpdate,
    Origin,
    Press,
    Replied,
)
from clipferry.domain.jobs.inline_links import InlineLink
from clipferry.domain.operations import PAUSE_ID, Pause
from clipferry.steps.downloader.downloads import abandon_download, download
from clipferry.steps.ports.errors import Defer, Outage
from clipferry.steps.scheduler.tasks import run_due_tasks
from clipferry.steps.sender.broadcasts import abandon_broadcast_send, send_broadcast
from clipferry.steps.sender.outbound import abandon_send, send
from clipferry.steps.worker.updates import apologise, handle_update
from tests.simulation.world.deployment import deploy
from tests.simulation.world.functions import EventSource
from tests.simulation.world.homes import HomeDownloader, Notices
from tests.simulation.world.kernel import Kernel
from tests.simulation.world.latencies import Latencies
from tests.simulation.world.media import Blobs
from tests.simulation.world.queues import Queue
from tests.simulation.world.sites import SiteClient
from tests.simulation.world.table import Table
from tests.simulation.world.telegram import Shown, Telegram
from tests.simulation.world.wiring import wire

ADMIN_ID = 1
_DEFAULT_LATENCIES = Latencies()
_SCHEDULER_PERIOD_SECONDS = 60
_SCHEDULER_SHARE_OF_TIME = 0.7


class World:
    """Use it in a `with` block. Further keywords are the template's parameters."""

    def __init__(self, seed, *, latencies=_DEFAULT_LATENCIES, max_skew_seconds=0, **parameters):
        parameters = {"Access": "open", "AdminIds": ADMIN_ID} | parameters
        self.seed, self.deployment = seed, deploy(**parameters)
        self.kernel = kernel = Kernel(seed, latencies, max_skew_seconds)
        self.table, self.blobs, self.sites = Table(kernel), Blobs(kernel), SiteClient(kernel)
        self.telegram = Telegram(kernel)
        limits = self.deployment.sources
        self.queues = {
            name: Queue(
                kernel, visibility_seconds=it.visibility_seconds, max_receives=it.max_receives
            )
            for name, it in limits.items()
        }
        self.notices, self.homes = Notices(kernel), []
        self.steps = worker, downloader, sender, _ = wire(self)

        def source(name, step, abandon):
            return EventSource(name, self.queues[name], self.table, step, abandon, limits[name])

        self.sources = [
            source(
                "updates",
                lambda update, _: handle_update(worker, update),
                partial(apologise, worker),
            ),
            source(
                "downloads", partial(download, downloader), partial(abandon_download, downloader)
            ),
            source("outbound", partial(send, sender), partial(abandon_send, sender)),
            source(
                "broadcasts",
                lambda message, _: send_broadcast(sender, message),
                partial(abandon_broadcast_send, sender),
            ),
        ]
        self._update_ids = count(1)
        self.scheduler_period_seconds = _SCHEDULER_PERIOD_SECONDS
        kernel.after(kernel.random.uniform(0, _SCHEDULER_PERIOD_SECONDS), self._tick)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        self.kernel.close()
        if error:
            error.add_note(f"With seed {self.seed}, at {self.seconds:.3f} s.")

    def start_home(self, name="pi"):
        downloader, limits = replace(self.steps.downloader, is_home=True), self.deployment.sources
        self.homes.append(HomeDownloader(name, downloader, self.queues["home"], limits["home"]))
        self.homes[-1].start()
        return self.homes[-1]

    # Time

    def is_idle(self):
        """Messages may stay in the home queue while nobody is there to take them."""
        homes = (it.source for it in self.homes if it.is_running or it.source.running)
        return all(it.is_idle for it in self.sources) and all(it.is_idle for it in homes)

    @property
    def seconds(self):
        return self.kernel.seconds

    def run(self, seconds):
        self.kernel.run(seconds)

    def settle(self, within_seconds=3600):
        """Runs until no queue holds a message."""
        is_idle = self.kernel.run(within_seconds, self.is_idle)
        assert is_idle, f"Never idle: {[it.name for it in self.sources if not it.is_idle]}"

    @property
    def dead_letters(self):
        return [message for queue in self.queues.values() for message in queue.dead_letters]

    # The operator, and AWS

    def pause(self, *, is_on):
        now = self.kernel.now()
        pause = self.table.get(Pause, PAUSE_ID) or Pause(since=now)
        self.table.save(pause.switched(is_on=is_on, now=now))

    def take_down(self, calls, seconds):
        """For that long, each call fails whose name starts so, such as `Table.`."""
        until = self.seconds + seconds

        def fail(call):
            if call.name.startswith(calls) and not call.has_happened and self.seconds < until:
                raise Outage("down")

        self.kernel.watchers.append(fail)

    # Users. Only groups have negative ids.

    def know(self, chat_ids):
        """These chats have used the bot before."""
        for chat_id in chat_ids:
            self.table.save(ChatProfile.new(chat_id, self.kernel.now()).but(is_known=True))
        self.run(max(self.kernel.latencies.index))

    def say(self, chat_id, *links, command=None, arguments="", by=None, reply_to=None):
        origin = self._origin(chat_id, self.telegram.next_message_id(chat_id), by)
        return self.update(
            MessageUpdate,
            origin,
            links=links,
            command=command and Command(name=command, arguments=arguments),
            replied=reply_to and Replied(message_id=reply_to, author_id=origin.user_id),
        )

    def choose_inline(self, user_id, link):
        """The user picks the link's placeholder in some chat. Returns that message's origin."""
        offer = InlineLink.of(link, user_id, self.kernel.now())
        offer = self.table.get(InlineLink, offer.id) or self.table.save(offer)
        origin = Origin.chat(user_id).but(inline_id=f"inline-{self.kernel.new_id()}")
        self.telegram.chats[origin.inline_id][0] = Shown(0, 0, Text.of("…"), None, self.seconds)
        self.update(InlineChoice, origin, offer_id=offer.id)
        return origin

    def press(self, chat_id, shown, label, *, by=None):
        (button,) = (it for row in shown.text.rows for it in row if it.label == label)
        origin = self._origin(chat_id, shown.id, by)
        return self.update(Press, origin, query_id=self.kernel.new_id(), action=button.action)

    def preview_broadcast(self):
        """The admin replies /broadcast to a message. Returns the panel, once it is there."""
        source_id = self.telegram.next_message_id(ADMIN_ID)
        update = self.say(ADMIN_ID, command="broadcast", reply_to=source_id)
        assert self.kernel.run(3600, lambda: self.answers(update)), "No preview came"
        return self.answers(update)[0]

    def videos(self, *updates):
        return [it for update in updates for it in self.answers(update) if it.file]

    def answers(self, update):
        """The bot's messages that now stand in reply to it."""
        chat = self.telegram.chats[update.origin.chat_id]
        return [it for it in chat.values() if it.reply_to == update.origin.message_id]

    def _origin(self, chat_id, message_id, by):
        return Origin.chat(chat_id).but(message_id=message_id, user_id=by or abs(chat_id))

    def update(self, kind, origin, **content):
        update = kind(id=next(self._update_ids), origin=origin, at=self.kernel.now(), **content)
        if kind is InlineQueryUpdate:
            self.telegram.inline_query_ids.add(update.query_id)
        self.queues["updates"].send(update)
        return update

    def _tick(self):
        def run():
            seconds = self.deployment.scheduler_seconds * _SCHEDULER_SHARE_OF_TIME
            with suppress(Defer):  # The next minute will do it.
                run_due_tasks(self.steps.scheduler, self.kernel.now() + timedelta(seconds=seconds))

        task = self.kernel.spawn("scheduler", run)
        self.kernel.after(self.deployment.scheduler_seconds, self.kernel.kill, task)
        self.kernel.after(self.scheduler_period_seconds, self._tick)
