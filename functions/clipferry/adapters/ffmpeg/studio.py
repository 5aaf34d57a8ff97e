"""The Studio port, on ffmpeg: probe, plan, write only if needed, and describe what came out."""

from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from clipferry.adapters.ffmpeg.encoding import write_mp4
from clipferry.adapters.ffmpeg.probing import probe
from clipferry.adapters.ffmpeg.thumbnails import make_thumbnail
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media import Fetched, Kind, Playable, Prepared, Shape
from clipferry.domain.orders import Order
from clipferry.domain.streams import plan_playable


class FfmpegStudio:
    def prepare(
        self,
        fetched: Fetched,
        order: Order,
        *,
        max_duration_seconds: float,
        folder: Path,
        deadline: datetime,
    ) -> Prepared:
        """The sources are left as they are, and one that is already right is the result."""
        probes = {source: probe(source, deadline=deadline) for source in fetched.sources}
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
        kind = Kind.ANIMATION if plan.is_animation else Kind.VIDEO
        return Prepared((Playable(result.path, kind, "mp4", shape, thumbnail),))
