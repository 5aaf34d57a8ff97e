"""Carries out a plan: one ffmpeg run that writes an MP4 with its index first."""

from datetime import datetime
from pathlib import Path

from clipferry.adapters.ffmpeg.filters import filter_options
from clipferry.adapters.ffmpeg.process import file_url, reading, run
from clipferry.domain.streams import Picture, Plan, Sound, Track


def write_mp4(plan: Plan, target: Path, *, deadline: datetime) -> None:
    inputs = reading(plan.picture.path)
    streams = ["-map", f"0:{plan.picture.stream.index}", *_picture_options(plan.picture)]
    if plan.sound:
        # One file is opened once, so that ffmpeg keeps its picture and sound in step.
        is_apart = plan.sound.path != plan.picture.path
        inputs += reading(plan.sound.path) if is_apart else []
        streams += ["-map", f"{int(is_apart)}:{plan.sound.stream.index}"]
        streams += _sound_options(plan.sound)
    elif plan.adds_silence:
        streams += ["-filter_complex", "anullsrc=r=24000:cl=mono[silence]", "-map", "[silence]"]
        streams += ["-c:a", "aac", "-shortest"]
    else:
        # With B-frames, an animation would lose the pause on its last frame.
        streams += ["-bf", "0"]
    container = [
        *("-map_metadata", "-1", "-map_chapters", "-1"),  # Either could become a data track.
        *("-movflags", "+faststart", "-f", "mp4"),
    ]
    run("ffmpeg", [*inputs, *streams, *container, file_url(target)], deadline=deadline)


def _picture_options(track: Track[Picture]) -> list[str]:
    if track.is_copied:
        return ["-c:v", "copy", "-tag:v", "avc1"]
    return [
        *filter_options(track.stream, track.stream.encoded_size),
        # Each frame keeps its own time. A constant rate would repeat frames to fill the pauses.
        *("-fps_mode", "vfr", "-enc_time_base:v", "1:90000"),
        # Someone is waiting, and slower presets save few bytes for several times the work.
        *("-c:v", "libx264", "-preset", "veryfast", "-crf", "23"),
    ]


def _sound_options(track: Track[Sound]) -> list[str]:
    if track.is_copied:
        return ["-c:a", "copy"]
    channels = min(track.stream.channels, 2)
    return [
        *("-af", "aformat=sample_rates=44100|48000", "-ac", str(channels)),
        *("-c:a", "aac", "-b:a", f"{64 * channels}k"),
    ]
