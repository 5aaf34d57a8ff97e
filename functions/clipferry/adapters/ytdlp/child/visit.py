"""A child's whole life: it carries out the function's commands for one link."""

import socket
import tempfile

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.describing import describe
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.adapters.ytdlp.child.fetching import fetch
from clipferry.adapters.ytdlp.child.resolving import resolve
from clipferry.adapters.ytdlp.messages import COMMANDS, Failed, Fetched, Reply, Resolve, as_line


def serve_visit(channel: socket.socket, client: Client) -> None:
    client.guard.install()
    video: Info = {}
    for line in channel.makefile("rb"):
        command = COMMANDS.validate_json(line)
        reply: Reply
        try:
            if isinstance(command, Resolve):
                # Scripts for QuickJS are temporary files, which a killed child would leave behind.
                tempfile.tempdir = str(command.folder)
                video = resolve(client, command.url)
                reply = describe(video)
            else:
                fetch(client, video, files=command.files, max_bytes=command.max_bytes)
                reply = Fetched()
        except Exception as error:  # noqa: BLE001 - An outdated extractor can raise anything.
            reply = Failed(reason=reason_for(error, last_request_error=client.last_request_error))
        channel.sendall(as_line(reply))
        client.forget_requests()
