"""Carries out an encoding strategy: one ffmpeg run that writes the file, or all of its parts."""

from pathlib import Path

from clipferry.adapters.ffmpeg.filters import filter_options, timing_filters
from clipferry.adapters.ffmpeg.inputs import input_options
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import KEEP_FRAME_TIMES, file_url, run, run_paced
from clipferry.adapters.ffmpeg.tags import keeping
from clipferry.domain.media.levels import level_for
from clipferry.domain.media.plans import Plan
from clipferry.domain.media.strategies import Encoding, EncodingStrategy
from clipferry.domain.media.streams import (
    MAX_ENCODED_FRAMES_PER_SECOND,
    USUAL_FRAMES_PER_SECOND,
    Container,
    VideoStream,
)

_MUXERS = {"mp4": "mp4", "m4a": "ipod", "mp3": "mp3", "webm": "webm", "mkv": "matroska"}
_NO_TAGS = ("-map_metadata", "-1", "-map_chapters", "-1")  # Either could become a data track.
_MIN_BITS = 1_000  # x264 counts in thousands, and takes 0 for no cap.
# Filling the pauses may make this many times the source's frames, or a minute's worth if more.
_MAX_FILL_TIMES = 10
_CHEAP_FRAMES = 60 * USUAL_FRAMES_PER_SECOND


def write(
    plan: Plan, strategy: EncodingStrategy, folder: Path, *, leash: Leash, threads: int = 1
) -> list[Path]:
    """The parts, in order, in a folder that was empty. Can raise Lagging."""
    seek_seconds = _seek_seconds(plan)
    arguments = [*input_options(plan, seek_seconds, threads=threads), "-threads", str(threads)]
    if plan.picture:
        arguments += _picture_options(plan, plan.picture.stream, strategy)
    arguments += _sound_options(plan, strategy)
    if plan.clip:
        skipped_seconds = plan.clip.start_seconds - seek_seconds
        arguments += ["-ss", f"{skipped_seconds:.6f}", "-t", f"{plan.seconds:.6f}"]
    arguments += _NO_TAGS if plan.tags is None else keeping(plan.tags)
    arguments += _output(strategy, folder, _extension(plan, strategy))
    run_paced(arguments, media_seconds=plan.seconds, leash=leash)
    return sorted(folder.iterdir())


def join(plan: Plan, folder: Path, *, leash: Leash) -> Path:
    """Puts streams that came apart into one file, as they are."""
    output = _output(EncodingStrategy(part_bytes=0), folder, plan.joined_extension)
    arguments = [*input_options(plan, plan.start_seconds, threads=1), "-c", "copy", *output]
    # An ffmpeg that has printed nothing is suspected of being broken, and would be checked.
    run("ffmpeg", ["-progress", "pipe:1", *arguments], leash=leash)
    return next(folder.iterdir())


def _extension(plan: Plan, strategy: EncodingStrategy) -> str:
    if plan.picture or not plan.sound:
        return "mp4"
    is_copied_mp3 = plan.sound.stream.codec == "mp3" and not strategy.sound_bits_per_second
    return "mp3" if is_copied_mp3 else "m4a"


def _seek_seconds(plan: Plan) -> float:
    """Early enough for a keyframe to precede the clip, and for the sound's decoder to settle."""
    if plan.clip is None:
        return plan.start_seconds
    lead_seconds = 1.0
    if plan.picture and plan.picture.source.container in (Container.UNINDEXED, Container.UNTIMED):
        lead_seconds += max((run.seconds for run in plan.picture.stream.runs), default=0)
    return max(0, plan.clip.start_seconds - lead_seconds)


def _picture_options(plan: Plan, picture: VideoStream, strategy: EncodingStrategy) -> list[str]:
    if strategy.encoding is None:
        return ["-c:v", "copy", "-tag:v", "avc1"]
    cuts = ["-force_key_frames", _times(strategy)] if strategy.cut_seconds else []
    # A cut inside a pause would lose the frame that is on show.
    fills_pauses = picture.has_pauses and bool(plan.clip or cuts)
    fill_rate = _fill_rate(picture, plan.seconds) if fills_pauses else None
    return [
        *filter_options(picture, strategy.encoding.size, fill_rate=fill_rate),
        *KEEP_FRAME_TIMES,
        *x264_options(strategy.encoding, max(fill_rate or 0, picture.frames_per_second)),
        *cuts,
    ]


def _fill_rate(picture: VideoStream, seconds: float) -> float:
    """The usual rate, unless that would make hours of frames out of a few."""
    rate = max(_MAX_FILL_TIMES * picture.frames_per_second, _CHEAP_FRAMES / seconds)
    return min(rate, USUAL_FRAMES_PER_SECOND)


def x264_options(encoding: Encoding, frames_per_second: float) -> list[str]:
    """One pass at a fixed quality under a cap: no byte is spent only because there is room."""
    # x264 would choose the level by the cap, which for a short video is far above its need.
    level = level_for(encoding.size, min(frames_per_second, MAX_ENCODED_FRAMES_PER_SECOND))
    rate = max(min(encoding.max_bits_per_second, level.kilobits_per_second * 1000), _MIN_BITS)
    buffer = max(min(encoding.buffer_bits, level.buffer_kilobits * 1000), _MIN_BITS)
    return [
        *("-c:v", "libx264", "-preset", encoding.preset.name.lower(), "-crf", "23"),
        *("-level:v", level.name, "-maxrate:v", str(rate), "-bufsize:v", str(buffer)),
    ]


def _sound_options(plan: Plan, strategy: EncodingStrategy) -> list[str]:
    if plan.adds_silence:
        # Given its length, since -shortest overshoots while the picture's encoder lags.
        seconds = plan.clip.start_seconds - _seek_seconds(plan) if plan.clip else 0
        silence = f"anullsrc=r=24000:cl=mono:d={seconds + plan.seconds:.6f}[silence]"
        return ["-filter_complex", silence, "-map", "[silence]", "-c:a", "aac"]
    if plan.sound is None:
        return ["-bf", "0"]  # With B-frames, an animation would lose the pause on its last frame.
    if strategy.sound_bits_per_second is None:
        return ["-c:a", "copy"]
    return [
        *("-af", ",".join([*timing_filters(plan), "aformat=sample_rates=44100|48000"])),
        *("-ac", str(min(plan.sound.stream.channels, 2))),
        *("-c:a", "aac", "-b:a", str(strategy.sound_bits_per_second)),
    ]


def _output(strategy: EncodingStrategy, folder: Path, extension: str) -> list[str]:
    muxer, has_index = _MUXERS[extension], extension in ("mp4", "m4a")
    if strategy.parts == 1:
        index_first = ["-movflags", "+faststart"] if has_index else []
        return [*index_first, "-f", muxer, file_url(folder / f"whole.{extension}")]
    if strategy.cut_frames:
        cuts = ["-segment_frames", ",".join(map(str, strategy.cut_frames))]
    else:
        cuts = ["-segment_times", _times(strategy), "-segment_time_delta", "0.001"]
    return [
        *("-f", "segment", "-segment_format", muxer, *cuts, "-reset_timestamps", "1"),
        *(("-segment_format_options", "movflags=+faststart") if has_index else ()),
        f"{file_url(folder).replace('%', '%%')}/part-%03d.{extension}",
    ]


def _times(strategy: EncodingStrategy) -> str:
    return ",".join(f"{seconds:.3f}" for seconds in strategy.cut_seconds)
