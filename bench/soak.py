"""Many links in many chats on the local stack, while its functions are killed at random.

A duplicate needs a kill in the few milliseconds between Telegram's accepting a message and our
record of it, so most runs show none.
"""

import os
import signal
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from bench.report import Options, Section, verdict
from clipferry_ops.simulator import TelegramSimulator
from tests.support.site import Site
from tests.support.stack import LocalStack

LINKS, CHATS, GROUPS = 1000, 100, 20
VIDEOS = 250  # So three links in four are known, or are being fetched for another chat.
MAX_UNANSWERED = 40
KILL_SECONDS = 2
MAX_SECONDS = 1500  # Past the downloads queue's visibility, which one kill can cost a message.
_FUNCTIONS = ("IngressFunction", "WorkerFunction", "DownloaderFunction", "SenderFunction")


def run(options: Options) -> Section:
    random, kills = Random(options.seed), Counter[str]()
    with (
        TelegramSimulator() as telegram,
        Site() as site,
        LocalStack(telegram, site, options.folder, Access="open", UploadSeconds=60),
    ):
        chats = [telegram.group() if n < GROUPS else telegram.private_chat() for n in range(CHATS)]
        urls = [site.video("Film").url for _ in range(VIDEOS)]

        def answers(kind: str) -> Counter[tuple[int, int | None]]:
            return Counter(
                (chat.id, message.reply_to_id)
                for chat in chats
                for message in chat.bot_messages()
                if kind == ("failure" if "(ref " in message.text else message.kind)
            )

        asked, started, kill_at = 0, time.monotonic(), 0.0
        while (seconds := time.monotonic() - started) < MAX_SECONDS:
            answered = len(answers("video") | answers("failure"))
            if answered == LINKS:
                break
            while asked < min(answered + MAX_UNANSWERED + kills.total() // 2, LINKS):
                chats[asked % CHATS].send(random.choice(urls))
                asked += 1
            if asked < LINKS and seconds > kill_at:
                function = random.choice(_FUNCTIONS)
                kills[function] += _kill_one(options.folder / "run" / function, random)
                kill_at = seconds + random.expovariate(1 / KILL_SECONDS)
            time.sleep(0.25)
        videos, failures, texts = answers("video"), answers("failure"), answers("text")

    lost = LINKS - len(videos | failures)
    return Section(
        f"{LINKS} links in {CHATS} chats, with kill -9",
        ("figure", "target", "measured"),
        [
            ("processes killed", "", ", ".join(f"{n} {it}" for it, n in sorted(kills.items()))),
            ("links lost", verdict("0", not lost), str(lost)),
            ("answered with a failure", "", str(len(failures))),
            ("videos sent twice", "", str(videos.total() - len(videos))),
            ("status messages sent twice", "", str(texts.total())),
            ("the last answer after", "", f"{seconds:.0f} s"),
        ],
    )


def _kill_one(pids: Path, random: Random) -> bool:
    """Only this stack's own instances are listed there."""
    with suppress(ProcessLookupError, IndexError):
        os.kill(int(random.choice(sorted(pids.iterdir())).name), signal.SIGKILL)
        return True
    return False
