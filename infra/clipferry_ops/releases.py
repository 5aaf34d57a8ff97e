"""The operator's hand on the yt-dlp pointer."""

from collections.abc import Callable

from clipferry.adapters.machine import now
from clipferry.domain.releases import POINTER_ID, CannotMove, Channel, ReleasePointer
from clipferry.steps.shared.records import update_record
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import open_table

LAYER = "layer"
"""Stands for the version in the media layer, which only the functions know."""


class ReleaseStore:
    def __init__(self, connection: Connection) -> None:
        self._table = open_table(connection, now)
        self.channel = Channel(connection.parameters.get("YtDlpUpdates", Channel.OFF))
        self.pointer = self._table.get(ReleasePointer, POINTER_ID) or ReleasePointer()

    def in_use(self) -> str:
        current = self.pointer.current
        return current.version if current and self.channel is not Channel.OFF else LAYER

    def move(self, rule: Callable[[ReleasePointer], ReleasePointer]) -> None:
        if self.channel is Channel.OFF:
            raise CommandFailed(
                "YtDlpUpdates is off, so the layer's yt-dlp runs whatever the pointer says. "
                "Set it to stable or nightly first."
            )
        try:
            self.pointer = update_record(self._table, self.pointer, rule)
        except CannotMove as error:
            raise CommandFailed(str(error)) from None

    def rollback(self) -> None:
        seen = self.pointer.current

        def rule(pointer: ReleasePointer) -> ReleasePointer:
            if pointer.current != seen:  # Or we would reject a release that nobody has tried.
                raise CannotMove("The release has just changed. See `clipferry ytdlp status`.")
            return pointer.rollback()

        self.move(rule)
