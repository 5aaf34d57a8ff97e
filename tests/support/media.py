"""Makes tiny media with the real ffmpeg, and looks into media without the product's help."""

import json
import struct
import subprocess

H264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"
AAC = "-c:a aac"
INDEX_FIRST = "-movflags +faststart"
PLAYABLE = f"{H264} {AAC} {INDEX_FIRST}"


def ffmpeg(*arguments):
    return _run("ffmpeg", "-y", *arguments)


def make(path, options=PLAYABLE, *, seconds=1, size="96x64", picture="testsrc2", sound="sine"):
    """Picture and sound are lavfi sources, or None. The options are split at spaces."""
    inputs = []
    if picture:
        graph = f"testsrc2=size={size}:rate=10" if picture == "testsrc2" else picture
        inputs += ["-f", "lavfi", "-t", seconds, "-i", graph]
    if sound:
        inputs += ["-f", "lavfi", "-t", seconds, "-i", sound]
    ffmpeg(*inputs, *options.split(), path)
    return path


def turn_clockwise(path):
    """Marks an MP4's picture as rotated, in place. ffmpeg's option for it differs by version."""
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(data)


def streams(path):
    return json.loads(_run("ffprobe", "-show_streams", "-of", "json", path))["streams"]


def boxes(path):
    """The names of an MP4's outer boxes, in order."""
    data, names, start = path.read_bytes(), [], 0
    while start < len(data):
        names.append(data[start + 4 : start + 8].decode())
        start += int.from_bytes(data[start : start + 4])
    return names


def decoded_hash(path, kind):
    """Of the picture ("v") or the sound ("a"). A copy keeps it, and an encoder does not."""
    return ffmpeg("-i", path, "-map", f"0:{kind}:0", "-fps_mode", "passthrough", "-f", "md5", "-")


def frame_hashes(path):
    """One for each frame that is shown, in order."""
    lines = ffmpeg("-i", path, "-map", "0:v:0", "-fps_mode", "passthrough", "-f", "framemd5", "-")
    return [line.split()[-1] for line in lines.splitlines() if not line.startswith(b"#")]


def colours(path, *, columns=1, rows=1):
    """The (red, green, blue) in the middle of each cell of a grid over the first frame."""
    grid = f"format=rgb24,scale={columns}:{rows}:flags=neighbor"
    data = ffmpeg("-i", path, "-vf", grid, "-frames:v", 1, "-f", "rawvideo", "-")
    return [tuple(data[start : start + 3]) for start in range(0, len(data), 3)]


def _run(program, *arguments):
    command = [program, "-loglevel", "error", *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
