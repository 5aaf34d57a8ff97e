"""`clipferry site`: the operator's rules for each site."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clipferry_ops.commands import inputs, site_check
from clipferry_ops.commands.base import EXIT_FAILED, Report, on_stack
from clipferry_ops.errors import CommandFailed

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection

app = typer.Typer(
    no_args_is_help=True,
    help="Give a site routes, cookies or limits, or check it.",
    epilog="Rules need cloudformation:DescribeStacks, and ssm:GetParametersByPath, "
    "ssm:PutParameter and ssm:DeleteParameters on /clipferry/STACK/sites and below. The health of "
    "routes also needs cloudformation:ListStackResources, and dynamodb:BatchGetItem on the table.",
)
app.command()(site_check.check)

Site = Annotated[
    str,
    typer.Argument(
        help="Its domain or any link to it; or video-sites, for all known ones.", show_default=False
    ),
]

_TAKES_EFFECT = "The bot follows within 30 seconds."


class Setting(StrEnum):
    ROUTES = "routes"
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
    """Show a site's rule, without its secrets, and the health of its routes and cookies.

    It names the cookies that have expired or will within 7 days. The dates are
    those of the export, even if the site has renewed a cookie since.
    """
    from clipferry_ops.sites.site_view import read_site
    from clipferry_ops.sites.summaries import details

    view = read_site(connection, site)
    exit_code = 0 if view.has_rule else EXIT_FAILED  # Scripts ask this way whether a rule exists.
    return Report(view.data(), details(view.summary), notes=view.notes(), exit_code=exit_code)


@app.command("set")
@on_stack
def set_(
    connection: "Connection",
    site: Site,
    routes: Annotated[
        list[str] | None,
        typer.Option(
            "--route",
            metavar="ROUTE",
            help="direct, home or a proxy's URL; - reads it unseen. Repeat it, in order.",
        ),
    ] = None,
    proxies: Annotated[
        list[str] | None,
        typer.Option(
            "--proxy",
            metavar="URL",
            help="In place of the direct route; - reads it unseen. It can be repeated.",
        ),
    ] = None,
    direct_media: Annotated[
        bool | None,
        typer.Option(
            "--direct-media/--no-direct-media",
            help="Send only pages through a proxy, and fetch the media directly.",
        ),
    ] = None,
    cookies: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Netscape, JSON or a Cookie header; - is stdin. Repeat it for each account.",
        ),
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
        typer.Option(
            metavar="SETTING", help="routes, proxy, cookies, extractor-args or max-parallel."
        ),
    ] = None,
) -> Report:
    """Change a site's rule. What you do not name stays as it is.

    --route, --proxy and --cookies each replace their whole list, so repeat the
    option for every value that you want to keep. --extractor-args replaces the
    arguments of the extractor that it names.

    A proxy is an http, https, socks4, socks4a, socks5 or socks5h URL. The forms
    host:port and host:port:user:password mean HTTP. With --direct-media, media
    that the site refuses goes through the proxy after all, as YouTube's always does.

    Only the site's own cookies are stored. A Cookie header has no dates, so it
    gives no warning of expiry. New cookies turn --shares-login off, since they
    may be another account's.

    If two people change one site at once, the later rule wins whole.
    """
    from clipferry_ops.commands.site_inputs import read_jars, with_secrets
    from clipferry_ops.sites import settings
    from clipferry_ops.sites.changes import changed_rule
    from clipferry_ops.sites.routes import listed_proxies, listed_routes
    from clipferry_ops.sites.store import RuleStore
    from clipferry_ops.sites.summaries import details, summarise

    domain = settings.site_domain(site, stored=RuleStore(connection))
    if routes and proxies:
        raise CommandFailed("Pass --route or --proxy, not both. --route takes a proxy's URL too.")
    reads_routes = inputs.STDIN in (routes or proxies or [])
    if reads_routes + [*(cookies or []), *(extractor_args or [])].count(inputs.STDIN) > 1:
        raise CommandFailed("Only one option can read stdin. Set the other in a second command.")

    flags = {"is_barred": bar, "shares_login": shares_login, "is_media_direct": direct_media}
    changes: dict[str, Any] = {field: value for field, value in flags.items() if value is not None}
    notes: list[str] = []
    if max_parallel is not None:
        changes["max_parallel"] = settings.parallel_limit(max_parallel)
    if routes:
        changes |= {"proxy": None, "routes": listed_routes(with_secrets(routes, prompt="Route"))}
    if proxies:
        fields, notes = listed_proxies(with_secrets(proxies, prompt="Proxy URL"), domain)
        changes |= fields
    if cookies:
        (first, *more), left_out = read_jars(cookies, domain)
        changes |= {"cookies": first, "more_cookies": tuple(more)}
        notes += left_out
    if extractor_args:
        texts = [inputs.secret(text, prompt="Extractor arguments") for text in extractor_args]
        changes["extractor_args"] = settings.extractor_arguments(texts)
    cleared = {setting.name.lower() for setting in clear or []}
    if not changes and not cleared:
        raise CommandFailed("Nothing to set. `clipferry site set --help` lists the settings.")

    store = RuleStore(connection)
    rule, effects = changed_rule(domain, store.editable(domain), changes, cleared)
    summary = summarise(store.save(rule), notes=[*notes, *effects])
    notes = [*summary.warnings, f"Saved. {_TAKES_EFFECT}"]
    return Report(summary.model_dump(mode="json"), details(summary), notes=notes)


@app.command()
@on_stack
def remove(connection: "Connection", site: Site) -> Report:
    """Delete a site's rule, with its routes and cookies."""
    from clipferry_ops.sites.settings import site_domain
    from clipferry_ops.sites.store import RuleStore

    store = RuleStore(connection)
    domain = site_domain(site, stored=store)
    store.remove(domain)
    notes = [f"Removed the rule for {domain}. {_TAKES_EFFECT}"]
    if wider := store.find(domain):
        notes.append(f"{domain} now follows the rule for {wider.rule.domain}.")
    return Report({"removed": domain}, notes=notes)
