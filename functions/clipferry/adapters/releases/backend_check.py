"""A program that fails unless each of our HTTP backends hands a redirect back unfollowed.

No link can choose the urllib backend, which yt-dlp turns to only when requests fails on it. So
this asks each backend directly. The argument is a URL that redirects.
"""

import sys

from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import HTTPError

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.guard import Guard


def hands_back(client: Client, backend: str, url: str) -> bool:
    try:
        client._request_director.handlers[backend].send(Request(url))
    except HTTPError as error:
        return bool(error.status == 302)
    return False


if __name__ == "__main__":
    client = Client(Guard([]))
    backends = client._request_director.handlers.keys() - {"Websockets"}
    sys.exit(not all(hands_back(client, backend, sys.argv[1]) for backend in backends))
