"""`clipferry site`: the operator's rules for each site."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import Report, on_stack
from clipferry_ops.errors import CommandFailed

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection

app = typer.Typer(no_args_is_help=True, help="Give a site a proxy, cookies or limits, or bar it.")

Site = Annotated[str, typer.Argument(help="Its domain, or any link to it.", show_default=False)]

_TAKES_EFFECT = "The bot follows within 30 seconds."


class Setting(StrEnum):
    PROXY = "proxy"
    COOKIES = "cookies"
    EXTRACTOR_ARGS = "extractor-args"
    MAX_PARALLEL = "max-parallel"


@app.command("list")
@on_stack
def list_(connection: "Connection") -> Report:
    """List the sites that have a rule."""
    from clipferry_ops.sites.store import RuleStore
    from clipferry_ops.sites.summaries import overview, summarise

    summaries = [summarise(stored) for stored in RuleStore(connection).all()]
    warnings = [f"{summary.site}: {text}" for summary in summaries for text in summary.warnings]
    return Report(
        [summary.model_dump(mode="json") for summary in summaries],
        headings=("site", "rule"),
        rows=[(summary.site, overview(summary)) for summary in summaries],
        notes=warnings if summaries else ["No site has a rule. Add one with `clipferry site set`."],
    )


@app.command()
@on_stack
def show(connection: "Connection", site: Site) -> Report:
    """Show a site's rule, without its secrets."""
    from clipferry_ops.sites.settings import site_domain
    from clipferry_ops.sites.store import RuleStore
    from clipferry_ops.sites.summaries import details, summarise

    store = RuleStore(connection)
    summary = summarise(store.covering(site_domain(site, stored=store)))
    return Report(summary.model_dump(mode="json"), details(summary), notes=summary.warnings)


@app.command("set")
@on_stack
def set_(
    connection: "Connection",
    site: Site,
    proxy: Annotated[
        str | None, typer.Option(metavar="URL", help="With -, it is read from stdin or asked for.")
    ] = None,
    cookies: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Netscape, JSON or a Cookie header. - is stdin."),
    ] = None,
    extractor_args: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME:ARGS", help="As for yt-dlp, once an extractor. - is stdin."),
    ] = None,
    max_parallel: Annotated[
        int | None, typer.Option(metavar="N", help="The most downloads from it at once.")
    ] = None,
    bar: Annotated[bool | None, typer.Option("--bar/--unbar", help="Refuse its links.")] = None,
    shares_login: Annotated[
        bool | None,
        typer.Option(
            "--shares-login/--no-shares-login",
            help="Serve everyone, not just admins, whatever the cookies' account can see.",
        ),
    ] = None,
    clear: Annotated[
        list[Setting] | None,
        typer.Option(metavar="SETTING", help="proxy, cookies, extractor-args or max-parallel."),
    ] = None,
) -> Report:
    """Change a site's rule. What you do not name stays as it is."""
    from clipferry_ops.sites import settings
    from clipferry_ops.sites.cookies import import_cookies
    from clipferry_ops.sites.store import RuleStore
    from clipferry_ops.sites.summaries import details, summarise

    domain = settings.site_domain(site, stored=RuleStore(connection))
    if [proxy, cookies, *(extractor_args or [])].count(inputs.STDIN) > 1:
        raise CommandFailed("Only one option can read stdin. Set the other in a second command.")

    changes: dict[str, Any] = {"is_barred": bar, "shares_login": shares_login}
    notes: list[str] = []
    if max_parallel is not None:
        changes["max_parallel"] = settings.parallel_limit(max_parallel)
    if proxy is not None:
        changes["proxy"] = settings.proxy_url(inputs.secret(proxy, prompt="Proxy URL"))
    if cookies is not None:
        advice = "export the cookies in Netscape or JSON format with a browser extension"
        text = inputs.file_text(cookies, what="cookie file", advice=advice)
        changes["cookies"], notes = import_cookies(text, domain)
    if extractor_args:
        texts = [inputs.secret(text, prompt="Extractor arguments") for text in extractor_args]
        changes["extractor_args"] = settings.extractor_arguments(texts)
    changes = {field: value for field, value in changes.items() if value is not None}
    cleared = {setting.name.lower() for setting in clear or []}
    if not changes and not cleared:
        raise CommandFailed("Nothing to set. `clipferry site set --help` lists the settings.")

    store = RuleStore(connection)
    rule, effects = settings.changed_rule(domain, store.editable(domain), changes, cleared)
    summary = summarise(store.save(rule), notes=[*notes, *effects])
    notes = [*summary.warnings, f"Saved. {_TAKES_EFFECT}"]
    return Report(summary.model_dump(mode="json"), details(summary), notes=notes)


@app.command()
@on_stack
def remove(connection: "Connection", site: Site) -> Report:
    """Delete a site's rule, with its proxy and cookies."""
    from clipferry_ops.sites.settings import site_domain
    from clipferry_ops.sites.store import RuleStore

    store = RuleStore(connection)
    domain = site_domain(site, stored=store)
    store.remove(domain)
    return Report({"removed": domain}, notes=[f"Removed the rule for {domain}. {_TAKES_EFFECT}"])
