"""`clipferry try`: a link through the real downloader, from its address and with its rules."""

from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import one_line, size, waiting

if TYPE_CHECKING:
    from clipferry.domain.media.files import MediaFile
    from clipferry.steps.downloader.dry_run import DryRunResult
    from clipferry_ops.connection import Connection


@on_stack
def try_(
    connection: "Connection",
    url: Annotated[str, typer.Argument(help="The link.")],
    audio: Annotated[bool, typer.Option("--audio", help="Its sound only.")] = False,
    file: Annotated[bool, typer.Option("--file", help="The original, untouched.")] = False,
) -> Report:
    """Download a link in the stack, and show yt-dlp's output. Nothing is kept or sent."""
    from pydantic import ValidationError

    from clipferry.domain.links.urls import web_links
    from clipferry.domain.media.specs import Form, Variant
    from clipferry.steps.downloader.dry_run import DryRun, DryRunResult

    if audio and file:
        raise CommandFailed("Pass --audio or --file, not both.")
    if not (links := web_links([url.strip()])):
        raise CommandFailed("That is no web link. Pass one such as https://example.com/video.")
    form = Form.AUDIO if audio else Form.FILE if file else Form.VIDEO
    dry_run = DryRun(url=links[0], variant=Variant(form=form))
    with waiting("Downloading, for up to 15 minutes"):
        answer = connection.invoke("DownloaderFunction", dry_run.model_dump_json())
    try:
        result = DryRunResult.model_validate_json(answer)
    except ValidationError:
        raise CommandFailed("This release cannot read the answer. Upgrade clipferry.") from None
    return Report(
        result.model_dump(mode="json"),
        notes=[one_line(line) for line in _told(result)],
        exit_code=EXIT_TROUBLE if result.failure else 0,
    )


def _told(result: "DryRunResult") -> list[str]:
    lines = [f"| {line}" for entry in result.log for line in entry.splitlines()]
    if post := result.post:
        lines.append(f"Found by {post.extractor}: {post.title}")
    if result.media:
        lines += map(_described, result.media.files)
        if result.media.items_failed:
            lines.append(f"Items that failed: {result.media.items_failed}.")
    return [*lines, f"It failed: {result.failure}." if result.failure else "It works."]


def _described(file: "MediaFile") -> str:
    facts, shape = [file.kind.value, size(file.size_bytes)], file.shape
    if shape.width:
        facts.append(f"{shape.width}x{shape.height}")
    if shape.duration_seconds:
        facts.append(f"{shape.duration_seconds:.0f} s")
    return f"Made {file.name}: {', '.join(facts)}"
