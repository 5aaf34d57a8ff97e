"""Media with a flash and a beep at the same moments, and where those ended up."""

from itertools import pairwise

from tests.support.media import ffmpeg, make

FRAMES_PER_SECOND, LENGTH_SECONDS = 25, 0.2
B_FRAMES = "-c:v libx264 -preset ultrafast -bf 2 -g 25 -pix_fmt yuv420p -c:a aac"
_SAMPLES_PER_SECOND = 8000


def flashing(path, options=B_FRAMES, *, at, seconds, size="96x64", rate_hz=44100, only=None):
    """`only` is "picture" or "sound"."""
    during = "+".join(f"between(t,{it},{it + LENGTH_SECONDS - 0.01})" for it in at) or "0"
    picture = f"color=black:s={size}:r={FRAMES_PER_SECOND},drawbox=c=white:t=fill:enable='{during}'"
    sound = f"aevalsrc='0.5*sin(2*PI*440*t)*({during})':s={rate_hz}"
    picture, sound = (None if only == "sound" else picture), (None if only == "picture" else sound)
    return make(path, options, seconds=seconds, picture=picture, sound=sound)


def flashes(path):
    """When each begins, on a player that shows the frames by their timestamps."""
    graph = f"fps={FRAMES_PER_SECOND}:start_time=0,format=gray,scale=1:1"
    frames = ffmpeg("-copyts", "-i", path, "-vf", graph, "-f", "rawvideo", "-")
    return _starts([it > 100 for it in frames], FRAMES_PER_SECOND)


def beeps(path):
    """When each begins, on a player that plays the samples one after another."""
    samples = ffmpeg("-i", path, "-vn", "-ac", 1, "-ar", _SAMPLES_PER_SECOND, "-f", "u8", "-")
    blocks = (samples[it : it + 80] for it in range(0, len(samples), 80))
    return _starts([max(it) > 140 for it in blocks], _SAMPLES_PER_SECOND / 80)


def _starts(is_on, per_second):
    changes = enumerate(pairwise([False, *is_on]))
    return [index / per_second for index, (before, now) in changes if now and not before]
