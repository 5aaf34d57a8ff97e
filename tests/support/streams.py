"""Makes tiny HLS and DASH streams, as files by name."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

_INPUTS = "-f lavfi -i testsrc2=s=96x64:r=10:d={0} -f lavfi -i sine=d={0}:r=16000"
_CODECS = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p -g 10 -c:a aac -b:a 16k"
HLS = "-hls_time 1 -hls_playlist_type vod -hls_segment_filename {0}%d.{1} {0}.m3u8"


@cache
def _made(options, seconds):
    command = f"ffmpeg -v error -nostdin {_INPUTS.format(seconds)} {_CODECS} {options}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command.split(), cwd=folder, check=True)
        paths = sorted(Path(folder).iterdir(), key=lambda it: it.suffix not in (".m3u8", ".mpd"))
        return {path.name: path.read_bytes() for path in paths}


def hls(options="", *, name="a", seconds=4):
    """The playlist comes first. Its fragments last a second, and are a0.ts, a1.ts and so on."""
    return dict(_made(f"{options} {HLS.format(name, 'ts')}", seconds))


def hls_of_mp4(options="", *, name="a", seconds=4):
    """The same with a.mp4 as the init, and a0.m4s and so on."""
    options += f" -hls_segment_type fmp4 -hls_fmp4_init_filename {name}.mp4"
    return dict(_made(f"{options} {HLS.format(name, 'm4s')}", seconds))


def dash(options="", *, seconds=4):
    """The picture's files are 0.mp4, 0-1.m4s and so on, and the sound's begin with 1."""
    names = "-init_seg_name $RepresentationID$.mp4 -media_seg_name $RepresentationID$-$Number$.m4s"
    return dict(_made(f"-seg_duration 1 {names} {options} a.mpd", seconds))


def playlist(*lines, length="1.000"):
    """Each line is a tag, or the address of a fragment."""
    body = "\n".join(it if it[0] == "#" else f"#EXTINF:{length},\n{it}" for it in lines)
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{body}\n#EXT-X-ENDLIST\n".encode()


def master(*variants, sounds=()):
    """Each variant is its attributes and its address, and each sound is its attributes."""
    lines = [f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",{it}' for it in sounds]
    lines += [f"#EXT-X-STREAM-INF:{attributes}\n{uri}" for attributes, uri in variants]
    return "\n".join(["#EXTM3U", *lines, ""]).encode()
