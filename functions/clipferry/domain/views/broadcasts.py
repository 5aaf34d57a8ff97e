"""A broadcast's progress, and the admin's message that shows and controls it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from clipferry.domain.broadcasts import Broadcast, Control, DeliveryStatus, Phase
from clipferry.domain.chat.buttons import Button, Text, Verb
from clipferry.domain.views.wording import Words

_CONTROLS = {
    Phase.DRAFT: (Control.CONFIRM, Control.CANCEL),
    Phase.SCHEDULED: (Control.CANCEL,),
    Phase.RUNNING: (Control.PAUSE, Control.CANCEL, Control.REFRESH),
    Phase.PAUSED: (Control.RESUME, Control.CANCEL, Control.REPORT),
    Phase.CANCELLED: (Control.REPORT,),
    Phase.DONE: (Control.REPORT,),
}


@dataclass(frozen=True)
class BroadcastProgress:
    broadcast: Broadcast
    counts: Mapping[DeliveryStatus, int]
    per_second: float

    @property
    def pending(self) -> int:
        is_done = self.broadcast.phase is Phase.DONE
        return 0 if is_done else max(self.broadcast.recipients - sum(self.counts.values()), 0)

    @property
    def time_left(self) -> timedelta:
        return timedelta(seconds=ceil(self.pending / self.per_second))


def panel(progress: BroadcastProgress, words: Words, *, is_from_album: bool = False) -> Text:
    broadcast = progress.broadcast
    lines = [words.broadcast.format(id=broadcast.id, phase=words.phases[broadcast.phase])]
    if broadcast.phase in (Phase.DRAFT, Phase.SCHEDULED):
        preview = words.broadcast_preview.format(count=progress.pending, time=progress.time_left)
        lines += [preview, words.broadcast_album] if is_from_album else [preview]
        if broadcast.start_at:
            lines.append(words.broadcast_starts.format(at=f"{broadcast.start_at:%Y-%m-%d %H:%M}"))
    else:
        counts = {status.value: progress.counts.get(status, 0) for status in DeliveryStatus}
        lines.append(words.broadcast_counts.format(**counts, pending=progress.pending))
        if broadcast.phase is Phase.RUNNING:
            lines.append(words.broadcast_time_left.format(time=progress.time_left))
    # Once it has begun, the line is there only so that "done" does not hide them.
    if broadcast.unreachable or (broadcast.unreachable == 0 and broadcast.phase is Phase.DRAFT):
        lines.append(words.broadcast_unreachable.format(count=broadcast.unreachable))
    buttons = (
        Button.to(words.controls[control], Verb.BROADCAST, broadcast.id, control)
        for control in _CONTROLS[broadcast.phase]
    )
    return Text.of("\n".join(lines), *buttons)
