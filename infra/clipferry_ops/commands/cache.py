"""`clipferry cache`: what is held of a video, and how to take it down."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import moment, one_line, size, waiting

if TYPE_CHECKING:
    from clipferry.domain.media.posts import Post
    from clipferry_ops.cache.holdings import HeldVariant, Holdings
    from clipferry_ops.cache.search import Video
    from clipferry_ops.connection import Connection

app = typer.Typer(no_args_is_help=True, help="See what is held of a video, or take it down.")

Link = Annotated[str, typer.Argument(metavar="LINK", help="Any link to the video.")]


@app.command()
@on_stack
def show(connection: "Connection", link: Link) -> Report:
    """Show every variant that is held of a video, and the links that led to it.

    It scans the table. If that does not know the video, the downloader asks the site about it.
    """
    from clipferry_ops.cache.holdings import Holdings

    video, notes = _find(connection, _web_link(link))
    return _report(connection, video, Holdings(connection, video), "Held", notes)


@app.command()
@on_stack
def remove(
    connection: "Connection",
    link: Link,
    bar: Annotated[
        bool, typer.Option("--bar", help="Also refuse the video from now on, by any link.")
    ] = False,
) -> Report:
    """Remove a video's variants, bytes and file_ids, under all of its links. Safe to repeat.

    A link to one item of a post takes the whole post. Messages that the bot has sent stay in their
    chats. Without --bar, a link fetches it anew. With it, a copy at another address is refused only
    if its bytes are the same, and stays in S3 until it expires or you run this again.

    Exits with 3 if neither the table nor the site says which video the link means.
    """
    from clipferry.adapters.machine import now
    from clipferry_ops.cache.bars import add_bars, new_bar
    from clipferry_ops.cache.holdings import Holdings
    from clipferry_ops.records import on_failure, open_table

    url = _web_link(link)
    video, notes = _find(connection, url)
    if bar:  # First, or a request during the removal would fetch the video again.
        add_bars(open_table(connection, now), new_bar(url, video.fingerprints))
    with on_failure("It is safe to run this again."), waiting("Removing"):
        holdings = Holdings(connection, video)
        holdings.remove()
    report = _report(connection, video, holdings, "Removed", notes)
    return replace(report, exit_code=EXIT_TROUBLE if notes else 0)


@app.command()
@on_stack
def bars(connection: "Connection") -> Report:
    """List the barred videos."""
    from clipferry.adapters.machine import now
    from clipferry_ops.cache.bars import read_bars
    from clipferry_ops.records import open_table

    videos = read_bars(open_table(connection, now)).videos
    return Report(
        [it.model_dump(mode="json", include={"link", "at"}) for it in videos],
        rows=[(moment(it.at), one_line(it.link)) for it in videos],
        headings=("barred", "link"),
        notes=[] if videos else ["No video is barred."],
    )


@app.command()
@on_stack
def unbar(connection: "Connection", link: Link) -> Report:
    """Let a barred video be fetched again. The link may be one that `cache bars` has cut short."""
    from clipferry.adapters.machine import now
    from clipferry.steps.shared.records import update_record
    from clipferry_ops.cache.bars import read_bars
    from clipferry_ops.records import open_table

    url, table = _web_link(link), open_table(connection, now)
    barred = read_bars(table)
    listed = {it for bar in barred.videos if bar.link == url for it in bar.fingerprints}
    fingerprints = listed or _find(connection, url)[0].fingerprints
    if not barred.covers(fingerprints):
        raise CommandFailed(
            "That video is not barred. `clipferry cache bars` lists those that are."
        )
    update_record(table, barred, lambda it: it.lifting(fingerprints))
    return Report({"is_barred": False}, notes=["The video can be fetched again."])


def _web_link(typed: str) -> str:
    from clipferry.domain.links.sites import host_of
    from clipferry.domain.links.urls import web_links

    links = web_links([typed.strip().strip("<>\"'")])
    if not links or not {".", ":"} & {*host_of(links[0])} or " " in host_of(links[0]):
        raise CommandFailed("That is no web link. Pass one such as https://example.com/video.")
    return links[0]


def _find(connection: "Connection", url: str) -> tuple["Video", list[str]]:
    from clipferry_ops.cache.search import Search

    with waiting("Searching the table"):
        search = Search(connection)
    if (video := search.find(url)).has_id:
        return video, []
    try:
        return search.find(url, _resolve(connection, url)), []
    except CommandFailed as error:
        return video, [f"{error} So its other links may have been missed."]


def _resolve(connection: "Connection", url: str) -> "Post":
    """Only its site can tell which video a short link means, if nobody has sent it yet."""
    from clipferry.steps.downloader.dry_run import DryRun
    from clipferry_ops.connection import aws_errors_explained
    from clipferry_ops.sites.dry_runs import DryRunner

    with aws_errors_explained(), waiting("Asking the site"):
        result = DryRunner(connection).as_a_job(DryRun(url=url, is_quick=True))
    if result.post is None:
        raise CommandFailed(f"The site does not say which video this is ({result.failure}).")
    return result.post


def _report(
    connection: "Connection", video: "Video", holdings: "Holdings", verb: str, notes: list[str]
) -> Report:
    from clipferry.adapters.machine import now
    from clipferry.domain.links.urls import without_login
    from clipferry_ops.cache.bars import read_bars
    from clipferry_ops.records import open_table

    variants, links = holdings.variants(), [*map(without_login, video.links)]
    is_barred = read_bars(open_table(connection, now)).covers(video.fingerprints)
    entries, objects, file_ids = len(video.entries), len(holdings.objects), holdings.file_ids
    size_bytes = sum(holdings.objects.values())
    total = (
        f"{verb}: cache entries {entries}, files in S3 {objects} ({size(size_bytes)}), "
        f"file_ids {file_ids}."
    )
    return Report(
        {
            "variants": [_variant_data(it) for it in variants],
            "links": links,
            "entries": entries,
            "objects": objects,
            "size_bytes": size_bytes,
            "file_ids": file_ids,
            "is_barred": is_barred,
            "warnings": notes,
        },
        rows=[_variant_row(it) for it in variants],
        headings=("title", "kind", "picture", "length", "in S3", "file_ids", "stored"),
        notes=[
            *(f"Link: {one_line(it)}" for it in links),
            total if entries or objects or file_ids else "Nothing is held of this video.",
            *(["The video is barred."] if is_barred else []),
            *notes,
        ],
    )


def _variant_data(variant: "HeldVariant") -> dict[str, object]:
    return {
        **variant.media.model_dump(mode="json", include={"title", "stored_at"}),
        "files": [it.model_dump(mode="json") for it in variant.media.files],
        "is_cached": variant.is_cached,
        "bytes_in_bucket": variant.bytes_in_bucket,
        "file_ids": variant.file_ids,
    }


def _variant_row(variant: "HeldVariant") -> tuple[str, ...]:
    media, (first, *more) = variant.media, variant.media.files
    return (
        one_line(media.title),
        f"{first.kind} + {len(more)}" if more else first.kind,
        f"{first.shape.width}x{first.shape.height}" if first.shape.width else "-",
        f"{media.duration_seconds:.0f} s" if media.duration_seconds else "-",
        size(variant.bytes_in_bucket) if variant.bytes_in_bucket else "-",
        str(variant.file_ids),
        moment(media.stored_at),
    )
