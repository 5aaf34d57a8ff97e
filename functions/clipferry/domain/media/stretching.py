"""Finds a file that claims far more time than its frames and samples fill.

Silence and resampled sound cost by the second, so a few kilobytes could ask for minutes of work.
"""

from clipferry.domain.media.files import Kind
from clipferry.domain.media.plans import Plan
from clipferry.domain.media.streams import AudioStream, VideoStream

MAX_EMPTY_SECONDS = 300  # This much is cheap to make, whatever it holds.
MAX_FRAME_SECONDS = 120  # On average. Slides change more often.
MIN_PICTURE_BITS_PER_SECOND = 80  # An unchanging picture at a frame a second takes more.
MIN_SAMPLE_RATE_HZ = 4000  # Half of a telephone's.
MIN_SOUND_BITS_PER_SECOND = 200  # Digital silence takes more, even in FLAC or Vorbis.


def is_stretched(plan: Plan) -> bool:
    """Real sound makes up for few frames, as under a still picture."""
    if plan.kind is Kind.DOCUMENT:  # Nothing is made for it.
        return False
    shown_seconds = _shown_seconds(plan.picture.stream) if plan.picture else 0
    heard_seconds = _heard_seconds(plan.sound.stream) if plan.sound else 0
    if plan.sound and not plan.sound.can_be_copied:  # It is encoded, however real the picture is.
        sound_seconds = min(plan.seconds, plan.sound.stream.duration_seconds or 0)
        if sound_seconds > heard_seconds + MAX_EMPTY_SECONDS:
            return True
    return plan.seconds > max(shown_seconds, heard_seconds) + MAX_EMPTY_SECONDS


def _shown_seconds(picture: VideoStream) -> float:
    frames_share = picture.frames_per_second * MAX_FRAME_SECONDS
    bits_share = picture.bits_per_second / MIN_PICTURE_BITS_PER_SECOND
    return (picture.duration_seconds or 0) * min(1, frames_share, bits_share)


def _heard_seconds(sound: AudioStream) -> float:
    samples_share = sound.sample_rate_hz / MIN_SAMPLE_RATE_HZ
    bits_share = sound.bits_per_second / MIN_SOUND_BITS_PER_SECOND
    return (sound.duration_seconds or 0) * min(1, samples_share, bits_share)
