"""A child's whole life: it carries out the function's commands for one link."""

import os
import socket
import tempfile
from threading import Lock

from yt_dlp.utils import DownloadError

from clipferry.adapters.ytdlp import messages
from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.describing import describe
from clipferry.adapters.ytdlp.child.errors import reason_on_page, retry_after_seconds
from clipferry.adapters.ytdlp.child.fetching import fetch, fetch_cover
from clipferry.adapters.ytdlp.child.logins import resolve_with_logins
from clipferry.adapters.ytdlp.child.page_texts import install_page_hooks
from clipferry.adapters.ytdlp.child.resources import limit_cpu, limit_memory
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.adapters.ytdlp.child.streams.hooks import install_hooks
from clipferry.adapters.ytdlp.child.subtitles.tracks import with_subtitles
from clipferry.adapters.ytdlp.child.traffic import TRAFFIC
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.posts import RestrictedUnavailable, refusing_privately
from clipferry.domain.media.specs import Form
from clipferry.domain.routes.visits import RouteChoice


class ChildSession:
    def __init__(self, channel: socket.socket, client: Client) -> None:
        self._channel = channel
        self._lines = os.fdopen(channel.fileno(), "rb")  # What makefile reads counts as traffic.
        self._client = client
        self._items: list[Info | Reason] = []
        self._speaking = Lock()  # Fragments are fetched by several threads.
        client.logger.listener = lambda line: self._say(messages.Logged(line=line))

    def serve(self) -> None:
        self._client.guard.install()
        install_hooks()
        install_page_hooks()
        TRAFFIC.install(self._say)
        while not isinstance(command := self._hear(), messages.RouteChosen):
            answer = command if isinstance(command, messages.Ping) else self._answer(command)
            TRAFFIC.report()
            self._say(answer)
            self._client.forget_requests()

    def _answer(
        self, command: messages.ResolveCommand | messages.FetchCommand
    ) -> messages.ChildReply:
        limit_cpu(command.cpu_seconds)
        try:
            if isinstance(command, messages.ResolveCommand):
                return self._resolve(command)
            return self._fetch(command)
        except Exception as error:  # noqa: BLE001 - An outdated extractor can raise anything.
            return self._failed(error)

    def _failed(self, error: Exception) -> messages.Failed:
        client = self._client
        if not isinstance(error, DownloadError):  # yt-dlp has logged those itself.
            client.logger.error(f"ERROR: {type(error).__name__}: {error}")
        return messages.Failed(
            reason=reason_on_page(client, error),
            host=client.routes.page_host,
            has_used_login=bool(client.routes.logins),
            is_restricted=isinstance(error, RestrictedUnavailable),
            retry_after_seconds=min(
                retry_after_seconds(client.last_request_error), messages.MAX_RETRY_AFTER_SECONDS
            ),
            alternatives=tuple(
                messages.OfferedAlternative(value=it.value, title=it.title)
                for it in (error.alternatives if isinstance(error, VideoUnavailable) else ())
            ),
        )

    def _resolve(self, command: messages.ResolveCommand) -> messages.ChildReply:
        limit_memory(command.memory_bytes)
        # Scripts for QuickJS are temporary files, which a killed child would leave behind.
        tempfile.tempdir = str(command.folder)
        self._client.routes = Routes(command.rules, self._ask_route)
        self._client.variant, self._client.may_list = command.variant, command.may_list
        found, is_restricted = resolve_with_logins(self._client, command.url, self._say)
        if command.variant.form is Form.SUBTITLES:
            with refusing_privately(is_restricted):
                found = with_subtitles(found, command.variant.language)
        broken = self._client.broken_profiles
        resolved = describe(found, is_restricted=is_restricted, broken_profiles=broken)
        # Last, because after a failed second resolve the function goes on with the first items.
        self._items = found.items
        return resolved

    def _fetch(self, command: messages.FetchCommand) -> messages.ChildReply:
        client, video = self._client, self._items[command.index]
        if isinstance(video, Reason):
            return messages.Failed(reason=video)

        def report(progress: messages.FetchProgress) -> None:
            limit_cpu(command.cpu_seconds)  # A long download rightly takes more than a short one.
            self._say(progress)

        # A media URL can be bound to the address that resolved it.
        client.routes.return_to(video["routed_page"])
        with client.routes.for_media():
            outcomes = fetch(client, video, command, report=report)
        streams = [
            messages.StreamOutcome(failure=self._failed(it))
            if isinstance(it, Exception)
            else messages.StreamOutcome(pieces=tuple(it))
            for it in outcomes
        ]
        cover = command.cover if all(it.pieces for it in streams) else None
        has_cover = bool(cover and fetch_cover(client, video, cover))
        return messages.FetchDone(streams=tuple(streams), has_cover=has_cover)

    def _ask_route(self, wanted: messages.RouteWanted) -> RouteChoice:
        self._say(wanted)
        answer = self._hear()
        assert isinstance(answer, messages.RouteChosen)
        return answer.choice

    def _hear(self) -> messages.ChildCommand:
        """Raises at the end of the channel, which ends the child."""
        return messages.COMMANDS.validate_json(self._lines.readline())

    def _say(self, reply: messages.ChildReply) -> None:
        with self._speaking:
            self._channel.sendall(messages.as_line(reply))
