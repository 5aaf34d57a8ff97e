"""The limits on a still picture, and whether it is sent as a photo or as a file."""

# Phones' 50-megapixel photos fit. A few bytes can declare a picture that would fill the memory.
MAX_PHOTO_PIXELS = 52_000_000
# Telegram's limits. It scales a larger photo down to this side itself.
MAX_PHOTO_SIDE = 2560
MAX_PHOTO_BYTES = 10 * 2**20
MAX_PHOTO_RATIO = 20

# The text of a phone's screenshot can be read at about half of its width.
_READABLE_SIDE = 512
_HARMLESS_SCALE = 0.75


def suits_a_photo(width: int, height: int) -> bool:
    """False if Telegram would refuse its shape, or if scaling would make its text unreadable."""
    shorter, longer = sorted((width, height))
    scale = MAX_PHOTO_SIDE / longer
    is_readable = scale >= _HARMLESS_SCALE or shorter * scale >= _READABLE_SIDE
    return is_readable and longer <= shorter * MAX_PHOTO_RATIO
