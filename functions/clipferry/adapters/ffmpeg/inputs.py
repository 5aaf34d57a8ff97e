"""Opens a plan's tracks so that they share one clock, on which they are in step."""

from clipferry.adapters.ffmpeg.process import reading
from clipferry.domain.media.plans import Plan


def input_options(plan: Plan, zero_seconds: float, *, threads: int) -> list[str]:
    """Each track is mapped, and that moment on the viewer's clock becomes ffmpeg's zero."""
    tracks = [track for track in (plan.picture, plan.sound) if track]
    sources = {track.path: track.source for track in tracks}
    # Left to itself, ffmpeg starts each file at zero and takes a long gap in one stream for a jump
    # of them all. It may do so only where a clock does jump.
    has_jumps = any(source.has_jumps for source in sources.values())
    arguments = [] if has_jumps else ["-copyts"]
    for source in sources.values():
        delay = source.start_seconds - zero_seconds
        if plan.clip and delay < 0:
            # Frames from the keyframe on are kept, and the output drops those before the clip.
            arguments += ["-noaccurate_seek", "-ss", f"{-delay:.6f}"]
        shift = max(delay, 0) if has_jumps else delay - source.first_timestamp
        arguments += ["-itsoffset", f"{shift:.6f}", "-threads", str(threads)]
        arguments += reading(source.path, probe_bytes=source.probe_bytes)
    for track in tracks:
        arguments += ["-map", f"{[*sources].index(track.path)}:{track.stream.index}"]
    return arguments
