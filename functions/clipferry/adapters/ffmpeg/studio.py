"""The Studio port, on ffmpeg: probe, plan, write only if needed, and describe what came out."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from clipferry.adapters.ffmpeg.encoding import write_mp4
from clipferry.adapters.ffmpeg.probing import probe
from clipferry.adapters.ffmpeg.thumbnails import make_thumbnail
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media import Playable, Shape
from clipferry.domain.streams import Animation, plan_playable


class FfmpegStudio:
    def make_playable(
        self, sources: Sequence[Path], *, folder: Path, deadline: datetime
    ) -> Playable:
        """The sources are left as they are, and one that is already right is the result."""
        probes = {source: probe(source, deadline=deadline) for source in sources}
        plan = plan_playable(list(probes.values()))
        workspace = Path(mkdtemp(dir=folder))  # The videos of one post can share a folder.
        if plan.is_ready:
            result = probes[plan.picture.path]
        else:
            target = workspace / "video.mp4"
            write_mp4(plan, target, deadline=deadline)
            result = probe(target, deadline=deadline)

        picture, duration_seconds = result.picture, result.duration_seconds
        # Most containers do not count their frames, so a photo in one shows only now.
        if not picture or not duration_seconds or (picture.is_still and not plan.sound):
            raise VideoUnavailable(Reason.UNPLAYABLE)
        thumbnail = make_thumbnail(
            result.path,
            picture,
            duration_seconds=duration_seconds,
            folder=workspace,
            deadline=deadline,
        )
        width, height = picture.displayed_size
        shape = Shape(width=width, height=height, duration_seconds=duration_seconds)
        return (Animation if plan.is_animation else Playable)(result.path, thumbnail, shape)
