"""What resolving a YouTube video costs with a real player script. It reads /proc, so Linux only.

Run it as `python -m bench.youtube PLAYER.js`. The script is YouTube's, so none is kept here.

YouTube's media URLs must be transformed by its player script, which yt-dlp runs in QuickJS. This
serves the given script from the YouTube stand-in, resolves videos, and counts the processor time of
each session's process with its QuickJS. The stand-in's answers are small: a real page of 1 MB with
107 formats adds about 0.2 s.

The figures in the docs are for the player c9168c90 (2.65 MB). It and that page come from the test
mocks of TeamNewPipe/NewPipeExtractor.
"""

import os
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from bench.report import verdict
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry_ops.programs import ensure_programs
from tests.support.sessions import resolve
from tests.support.stand_ins.web import Web
from tests.support.stand_ins.youtube import PLAYER_SCRIPTS, YouTube


def main(
    player: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    rounds: Annotated[int, typer.Option(min=1, max=100, help="Resolves after the first.")] = 10,
) -> None:
    os.environ["PATH"] = f"{ensure_programs()}{os.pathsep}{os.environ['PATH']}"
    with Web() as web, closing(YtDlpSiteClient(web.addresses, release=web.python_path)) as sites:
        youtube = YouTube(web)
        youtube.release_player(player.read_text())
        # These videos have no formats unless the challenge is solved, so a failure cannot pass.
        first = _resolve_seconds(sites, youtube.video(needs_player=True).url)
        first_fetches = len(web.asked(PLAYER_SCRIPTS))
        later = [
            _resolve_seconds(sites, youtube.video(needs_player=True).url) for _ in range(rounds)
        ]
        later_fetches = len(web.asked(PLAYER_SCRIPTS)) - first_fetches
    typer.echo(f"The first resolve: {first:.2f} CPU seconds, player fetches: {first_fetches}")
    typer.echo(
        f"The next {rounds}: median {median(later):.2f} CPU seconds, at most {max(later):.2f},"
        f" player fetches: {later_fetches}"
    )
    typer.echo(verdict("At most 1 CPU second when warm", max(later) <= 1))


def _resolve_seconds(sites: YtDlpSiteClient, url: str) -> float:
    before = _seconds_of_ended_sessions(sites)
    deadline = datetime.now(UTC) + timedelta(minutes=2)
    with (
        TemporaryDirectory() as folder,
        sites.session(url, rules=[], folder=Path(folder), deadline=deadline) as session,
    ):
        resolve(session)
    return _seconds_of_ended_sessions(sites) - before


def _seconds_of_ended_sessions(sites: YtDlpSiteClient) -> float:
    """The kernel adds a child's time, with QuickJS's, to the fork server's when it is reaped."""
    # The server may answer once before it reaps the child whose session has just ended.
    sites.warm_up()
    sites.warm_up()
    (server,) = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    fields = Path(f"/proc/{server}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, fields[13:15])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    typer.run(main)
