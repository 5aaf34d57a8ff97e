"""The rate of a broadcast on the local stack, which shows why the real one needs virtual time."""

import time

import httpx

from bench.report import Options, Section
from clipferry_ops.simulator import TelegramSimulator
from tests.support.site import Site
from tests.support.stack import LocalStack, wait_until

RECIPIENTS = 200
_PATIENCE_SECONDS = 300


def run(options: Options) -> Section:
    with TelegramSimulator(flood_limits=True) as telegram, Site() as site:
        telegram.set_clock(time.monotonic)
        admin, *others = (telegram.private_chat() for _ in range(RECIPIENTS))
        with LocalStack(telegram, site, options.folder, Access="open", AdminIds=admin.id) as stack:

            def usage() -> tuple[int, float]:
                rows = httpx.get(f"{stack.description['aws_url']}/_calls", trust_env=False).json()
                return sum(row["count"] for row in rows), sum(row["seconds"] for row in rows)

            def copies() -> list[float]:
                return [call.time for call in telegram.calls("copyMessage") if call.ok]

            for chat in (admin, *others):  # Makes it known.
                chat.send("/start")
            wait_until(lambda: all(chat.bot_messages() for chat in others), _PATIENCE_SECONDS)
            admin.send("/broadcast", reply_to=admin.send("News"))
            panel = admin.wait_for_message(f"Chats: {RECIPIENTS}.")
            (calls_before, moto_before), started = usage(), time.monotonic()
            admin.press(panel, "Send")
            wait_until(lambda: len(copies()) >= RECIPIENTS, _PATIENCE_SECONDS)
            (calls, moto), seconds = usage(), max(copies()) - started

    moto_seconds = (moto - moto_before) / RECIPIENTS
    return Section(
        f"A broadcast to {RECIPIENTS} chats, on the local stack",
        ("figure", "measured"),
        [
            ("messages a second", f"{RECIPIENTS / seconds:.1f}"),
            (
                "AWS calls a message, Lambda's included",
                f"{(calls - calls_before) / RECIPIENTS:.1f}",
            ),
            ("processor time in moto a message", f"{moto_seconds:.3f} s"),
            ("messages a second that this alone allows", f"{1 / moto_seconds:.1f}"),
        ],
    )
