"""The H.264 level of an encode. A player may refuse a file for its level alone."""

from math import ceil, sqrt
from typing import NamedTuple


class Level(NamedTuple):
    """From table A-1 of ITU-T H.264, with the rates of the Baseline and Main profiles."""

    name: str
    blocks_per_second: int
    blocks_per_frame: int
    kilobits_per_second: int
    buffer_kilobits: int


LEVELS = (
    Level("1.1", 3_000, 396, 192, 500),
    Level("1.2", 6_000, 396, 384, 1_000),
    Level("1.3", 11_880, 396, 768, 2_000),
    Level("2.1", 19_800, 792, 4_000, 4_000),
    Level("2.2", 20_250, 1_620, 4_000, 4_000),
    Level("3.0", 40_500, 1_620, 10_000, 10_000),
    Level("3.1", 108_000, 3_600, 14_000, 14_000),
    Level("3.2", 216_000, 5_120, 20_000, 20_000),
    Level("4.0", 245_760, 8_192, 20_000, 25_000),
    Level("4.2", 522_240, 8_704, 50_000, 62_500),
    Level("5.0", 589_824, 22_080, 135_000, 135_000),
    Level("5.1", 983_040, 36_864, 240_000, 240_000),
    Level("5.2", 2_073_600, 36_864, 240_000, 240_000),
)

_BLOCK_SIDE = 16
_AMPLE_BITS_PER_PIXEL = 0.3  # In each frame. Only noise needs more.
_RATE_TOLERANCE = 0.995  # A measured rate of 30 frames a second may be 30.01.


def level_for(size: tuple[int, int], frames_per_second: float) -> Level:
    """The lowest that holds this picture with bits to spare."""
    columns, rows = (ceil(side / _BLOCK_SIDE) for side in size)
    rate = frames_per_second * _RATE_TOLERANCE
    fitting = (
        it
        for it in LEVELS
        if columns * rows <= it.blocks_per_frame
        and max(columns, rows) <= sqrt(8 * it.blocks_per_frame)
        and columns * rows * rate <= it.blocks_per_second
        and size[0] * size[1] * rate * _AMPLE_BITS_PER_PIXEL <= it.kilobits_per_second * 1000
    )
    return next(fitting, LEVELS[-1])
