"""What is taken out of yt-dlp's lines before an admin may read them."""

import pytest

from clipferry.adapters.ytdlp.child.logger import redact
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.domain.links.sites import SiteRule

RULE = SiteRule(
    domain="a.example",
    proxy="http://operator:p%40ssword@proxy.example:3128",
    extractor_args={"youtube": {"po_token": ["web+TOKEN"], "player_client": ["mweb"]}},
)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("Got https://a.example/v?sig=1&b=2 at last", "Got https://a.example/v at last"),
        ("URL: https://a.example/long...ken=1", "URL: https://a.example/long"),
        ("https://a.example/v#key", "https://a.example/v"),
        ("Max retries with url: /v?sig=1 (refused)", "Max retries with url: /v (refused)"),
        (f"Proxy {RULE.proxy} is down", "Proxy http://proxy.example:3128 is down"),
        ("Bad p@ssword", "Bad ***"),
        ("mweb rejects web+TOKEN", "mweb rejects ***"),
        ("Set-Cookie: a=1; b=2", "Set-Cookie: ***"),
        ("two\nlines \ud83d", "two lines ?"),
        ("a" * 100_000, "a" * 400),
    ],
    ids=range(10),
)
def test_a_line_keeps_its_sense_and_loses_its_secrets(line, shown):
    assert redact(line, Routes([RULE]).secrets()) == shown
