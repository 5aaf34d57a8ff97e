"""`clipferry try` with a reference, and what it shows of a program's failure."""

import re

from tests.ops.commands.test_routes import stack
from tests.support import media
from tests.support.chats import ask, only_text
from tests.support.programs import NO_LIBRARY, programs

__all__ = ["programs", "stack"]


def test_a_reference_runs_the_jobs_link_and_options_in_the_stack_and_at_home(
    bot, stack, site, programs, tmp_path
):
    link = site.file(media.make(tmp_path / "a.mp4", seconds=3), "film.mp4")
    programs.replace("ffmpeg", NO_LIBRARY)
    reference = re.search(r"\(ref \w+\)", only_text(ask(bot, f"/gif {link.url} 0:01-0:02")))[0]

    assert stack.run(f"try '{reference}'", exits=3).splitlines()[-3:] == [
        "ffmpeg ended with exit status 127.",
        "| error while loading shared libraries: libx264.so",
        "It failed: program_failed.",
    ]
    programs.mend()
    stack.run("site set 127.0.0.1 --route direct --route home")
    bot.home_online()
    result = stack.data(f"try '{reference.upper()}' --route home")
    [file] = result["media"]["parcels"][0]["files"]
    assert (result["url"], result["route"]) == (link.url, "home")
    assert (file["kind"], round(file["shape"]["duration_seconds"])) == ("animation", 1)
    for option, kind in ("--audio", "audio"), ("--file --route home", "document"):
        [file] = stack.data(f"try '{reference}' {option}")["media"]["parcels"][0]["files"]
        assert (file["kind"], round(file["shape"]["duration_seconds"])) == (kind, 1)
    assert "no web link and no reference" in stack.run("try 62653", exits=1)
    assert "no job 00000000" in stack.run("try 00000000", exits=1)


def test_the_error_of_an_item_that_failed_is_in_the_json(stack, site):
    broken = site.file(b"\x01\x02no film" * 200, "broken.mp4")

    result = stack.data(f"try {site.post('Both', broken, site.video('Cats')).url}")

    error = result["program_error"]
    assert (result["media"]["items_failed"], error["program"], error["exit_status"]) == (
        1,
        "ffprobe",
        1,
    )
    assert error["message"]
