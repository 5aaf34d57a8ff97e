"""A broadcast, and replies during it, in virtual time: moto cannot keep up with Telegram's rate."""

import re
from random import Random
from typing import Any

from bench.report import Options, Section, percentile, verdict
from tests.simulation.world import World
from tests.simulation.world.world import ADMIN_ID

RECIPIENTS = 2000
COMMANDS_PER_SECOND = 1
IDLE_SECONDS = 300
_MAX_SECONDS = 3600


def run(options: Options) -> Section:
    with World(options.seed) as world:
        chat_ids = [ADMIN_ID, *range(1001, 1000 + RECIPIENTS)]
        world.know(chat_ids)
        random, asked = Random(options.seed), []

        def ask() -> None:
            """At random moments, or the commands could fall into step with the slots."""
            asked.append((world.seconds, world.say(random.choice(chat_ids[1:]), command="help")))
            world.kernel.after(random.expovariate(COMMANDS_PER_SECOND), ask)

        def copies() -> list[float]:
            shown = (it for chat_id in chat_ids for it in world.telegram.messages(chat_id))
            return [it.seconds for it in shown if not it.reply_to]

        ask()
        world.run(IDLE_SECONDS)
        panel = world.preview_broadcast()
        estimate_seconds, started = _estimate_seconds(panel.text.words), world.seconds
        world.press(ADMIN_ID, panel, "Send")
        while len(copies()) < RECIPIENTS and world.seconds < started + _MAX_SECONDS:
            world.run(10)
        world.settle()
        sent, seconds = len(copies()), max(copies()) - started
        idle = _waits(world, asked, 0, IDLE_SECONDS)
        during = _waits(world, asked, started, started + seconds)
        floods = world.telegram.floods

    rate, error = sent / seconds, seconds / estimate_seconds - 1
    ratio = percentile(during, 95) / percentile(idle, 95)
    return Section(
        f"A broadcast to {RECIPIENTS:,} chats, in virtual time",
        ("figure", "target", "measured"),
        [
            ("sent", verdict(str(RECIPIENTS), sent == RECIPIENTS), str(sent)),
            ("429s", "", str(floods)),
            ("messages a second", verdict("25", rate >= 25), f"{rate:.1f}"),
            (
                f"against its estimate of {estimate_seconds} s",
                verdict("10%", abs(error) <= 0.1),
                f"{error:+.1%}",
            ),
            (f"a reply's p95 when idle, of {len(idle)}", "", f"{percentile(idle, 95):.3f} s"),
            (f"a reply's p95 meanwhile, of {len(during)}", "", f"{percentile(during, 95):.3f} s"),
            ("their ratio", verdict("1.5", ratio <= 1.5), f"{ratio:.2f}"),
        ],
        f"Timed from the press of Send. Users send {COMMANDS_PER_SECOND} command a second "
        f"throughout. Seed {options.seed}.",
    )


def _estimate_seconds(preview: str) -> int:
    ((hours, minutes, seconds),) = re.findall(r"(\d+):(\d\d):(\d\d)", preview)
    return int(hours) * 3600 + int(minutes) * 60 + int(seconds)


def _waits(world: Any, asked: list[tuple[float, Any]], start: float, end: float) -> list[float]:
    return [world.answers(update)[0].seconds - at for at, update in asked if start <= at < end]
