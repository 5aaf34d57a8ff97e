"""`clipferry try`: a link through the real downloader, from its address and with its rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import one_line, size, waiting

if TYPE_CHECKING:
    from clipferry.domain.media.files import MediaFile
    from clipferry.domain.media.specs import Variant
    from clipferry.steps.downloader.dry_run import DryRunResult
    from clipferry_ops.connection import Connection


@on_stack
def try_(
    connection: "Connection",
    url: Annotated[
        str,
        typer.Argument(
            metavar="LINK_OR_REF",
            help="A link, or a reference from the bot's message, such as 1a2b3c4d. "
            "A reference runs that job's link with that job's options, "
            "of which --audio and --file keep only the clip.",
        ),
    ],
    audio: Annotated[bool, typer.Option("--audio", help="Its sound only.")] = False,
    file: Annotated[bool, typer.Option("--file", help="The original, untouched.")] = False,
    typed_routes: Annotated[
        list[str] | None,
        typer.Option(
            "--route",
            metavar="ROUTE",
            help="Only this one: direct, home, a proxy's URL or its name in `site show`; "
            "- reads it unseen.",
        ),
    ] = None,
) -> Report:
    """Download a link in the stack, and show what its programs said. Nothing is kept or sent."""
    from clipferry.domain.links.sites import host_of
    from clipferry.domain.links.urls import web_links
    from clipferry.domain.media.specs import Form, Variant
    from clipferry.steps.downloader.dry_run import DryRun
    from clipferry_ops.failures import shown_link
    from clipferry_ops.jobs import find_job, read_reference
    from clipferry_ops.sites.dry_runs import DryRunner
    from clipferry_ops.sites.link_routes import LinkRoutes

    if audio and file:
        raise CommandFailed("Pass --audio or --file, not both.")
    route, *more_routes = typed_routes or (None,)
    if more_routes:
        raise CommandFailed("Pass one --route. `clipferry site check LINK` tries each of a site's.")
    variant = Variant(form=Form.AUDIO if audio else Form.FILE if file else Form.VIDEO)
    heading = []
    if read_reference(url):
        with waiting("Looking for the job"):
            job = find_job(connection, url)
        dry_run = DryRun(url=job.url, variant=job.wish.variant, job_id=job.id)
        if audio or file:
            options = job.wish.but(form=variant.form, side_pixels=None, language="")
            dry_run = DryRun(url=job.url, variant=options.variant)
        link = shown_link(job.url)
        heading.append(f"Job {job.reference}: {link} ({_options(dry_run.variant)})")
    elif (links := web_links([url.strip()])) and ("://" in url or "." in host_of(links[0])):
        dry_run = DryRun(url=links[0], variant=variant)
    else:
        raise CommandFailed(
            "That is no web link and no reference. "
            "Pass one such as https://example.com/video or 1a2b3c4d."
        )
    routes, runner = LinkRoutes(connection, dry_run.url), DryRunner(connection)
    only = None if route is None else routes.choose(inputs.secret(route, prompt="Route"))
    with waiting("Downloading, for up to 15 minutes"):
        result = runner.over(only, dry_run) if only else runner.as_a_job(dry_run)
    if result.route and result.route_id:
        result = result.but(route=routes.name_of(result.route_id, otherwise=result.route))

    data = result.model_dump(mode="json")
    data |= dry_run.model_dump(mode="json", include={"variant", "job_id"})
    data["url"] = shown_link(dry_run.url)
    on_routes = []
    for failure in data["failed_routes"]:
        failure["route"] = routes.name_of(failure["route_id"])
        on_routes.append("Route {route} to {site} failed: {reason}.".format_map(failure))
    if not only and routes.has_missed_home(result):
        on_routes.append("Route home was not tried. `clipferry home run` starts a home downloader.")
    if result.route and all(it.reason is not result.failure for it in result.failed_routes):
        on_routes.append(f"Route taken: {result.route}.")
    return Report(
        data,
        notes=[one_line(line) for line in (*heading, *_told(result, on_routes))],
        exit_code=EXIT_TROUBLE if result.failure else 0,
    )


def _told(result: "DryRunResult", on_routes: Sequence[str]) -> list[str]:
    lines = [f"| {line}" for entry in result.log for line in entry.splitlines()]
    lines += on_routes
    if post := result.post:
        lines.append(f"Found by {post.extractor}: {post.title}")
    if result.media:
        lines += map(_described, result.media.files)
        if result.media.items_failed:
            lines.append(f"Items that failed: {result.media.items_failed}.")
    if error := result.program_error:
        lines.append(f"{error.program} {_ending(error.exit_status)}.")
        lines += (f"| {line}" for line in error.message.splitlines())
    return [*lines, f"It failed: {result.failure}." if result.failure else "It works."]


def _options(variant: "Variant") -> str:
    facts = [variant.form.value, variant.language, "as a file" if variant.is_document else ""]
    if variant.form.value in ("video", "gif"):
        facts.append(f"up to {variant.max_side_pixels}p")
    if clip := variant.clip:
        facts.append(f"from {clip.start_seconds:.10g} s to {_clip_end(clip.end_seconds)}")
    return ", ".join(filter(None, facts))


def _clip_end(seconds: float) -> str:
    from clipferry.domain.media.specs import END_SECONDS

    return "the end" if seconds >= END_SECONDS else f"{seconds:.10g} s"


def _ending(exit_status: int | None) -> str:
    if exit_status is None:
        return "failed with no exit status"
    killed = f" (killed by signal {-exit_status})" if exit_status < 0 else ""
    return f"ended with exit status {exit_status}{killed}"


def _described(file: "MediaFile") -> str:
    facts, shape = [file.kind.value, size(file.size_bytes)], file.shape
    if shape.width:
        facts.append(f"{shape.width}x{shape.height}")
    if shape.duration_seconds:
        facts.append(f"{shape.duration_seconds:.0f} s")
    return f"Made {file.name}: {', '.join(facts)}"
