"""Every network backend of yt-dlp, against two loopback sites: one allowed and one not."""

import json
import subprocess
import sys

from tests.support.site import Site

# In a process of its own, because the guard cannot be taken off again.
REQUESTS = """
import json, sys
from yt_dlp.networking import Request
from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.domain.links.addresses import parse_endpoint

client = Client(Guard([parse_endpoint(sys.argv[1])]))
client.guard.install()
director = client._request_director
backends = dict(director.handlers)
for backend, url in json.load(sys.stdin):
    director.handlers = {backend: backends[backend]}
    try:
        print(client.urlopen(Request(url)).read().decode())
    except Exception as error:
        print(reason_for(error))
"""


def outcomes(allowed, requests):
    command = [sys.executable, "-c", REQUESTS, allowed.address]
    return subprocess.check_output(command, input=json.dumps(requests), text=True).split()


def test_every_backend_reaches_the_allowed_site_and_no_other():
    with Site() as allowed, Site() as forbidden:
        welcome = allowed.file(b"welcome", "note.txt").url
        secret = forbidden.file(b"secret", "note.txt").url
        ways_in = [secret, allowed.redirect(secret).url, secret.replace("http:", "https:")]
        ways_in += [
            secret.replace("127.0.0.1", spelling) for spelling in ("2130706433", "0x7f.0.0.1")
        ]
        backends = ("Requests", "Urllib", "GuardedCurl")
        fine = [(backend, welcome) for backend in backends]
        refused = [(backend, url) for backend in backends for url in ways_in]
        refused += [
            ("Urllib", secret.replace("http:", "ftp:")),
            ("Websockets", secret.replace("http:", "ws:")),
        ]

        seen = outcomes(allowed, fine + refused)

        assert seen == ["welcome"] * len(fine) + ["forbidden_address"] * len(refused)
        assert forbidden.connections == 0


PROGRAMS = """
from yt_dlp.downloader.external import FFmpegFD
from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.guard import Guard

client = Client(Guard([]))
client.guard.install()
print(client._js_runtimes["quickjs"].info.supported, FFmpegFD.available())
"""


def test_yt_dlp_can_run_quickjs_but_not_ffmpeg():
    assert subprocess.check_output([sys.executable, "-c", PROGRAMS]).split() == [b"True", b"False"]
