"""What Telegram accepts as a photo, and the sizes in which it keeps one."""

from pathlib import Path

from clipferry_ops.simulator.calls import Refusal
from clipferry_ops.simulator.probing import jpeg_size

MAX_PHOTO_BYTES = 10_485_760
MAX_WIDTH_PLUS_HEIGHT = 10_000
MAX_RATIO = 20
_KEPT_SIDES = (90, 320, 800, 1280, 2560)


def photo_sizes(path: Path) -> list[tuple[int, int]]:
    """Each copy's width and height, smallest first."""
    if (size_bytes := path.stat().st_size) > MAX_PHOTO_BYTES:
        raise Refusal(
            400,
            f"file of size {size_bytes} bytes is too big for a photo; "
            f"the maximum size is {MAX_PHOTO_BYTES} bytes",
        )
    # Telegram takes some other formats too, but promises none. A refusal lets no test rely on one.
    size = jpeg_size(path.read_bytes())
    if size is None or not all(size):
        raise Refusal(400, "IMAGE_PROCESS_FAILED")
    if sum(size) > MAX_WIDTH_PLUS_HEIGHT or max(size) > MAX_RATIO * min(size):
        raise Refusal(400, "PHOTO_INVALID_DIMENSIONS")
    scales = sorted({min(1, side / max(size)) for side in _KEPT_SIDES})
    return [(round(size[0] * scale), round(size[1] * scale)) for scale in scales]
