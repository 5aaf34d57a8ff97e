"""Which shapes a photo would ruin."""

import pytest

from clipferry.domain.media.photos import suits_a_photo


@pytest.mark.parametrize(
    ("size", "suits"),
    [
        ((1, 1), True),
        ((8000, 6000), True),
        ((100, 2000), True),
        ((100, 2001), False),
        ((200, 3000), True),
        ((1080, 5400), True),
        ((1080, 6000), False),
    ],
)
def test_a_thin_picture_or_a_long_screenshot_does_not_suit_a_photo(size, suits):
    assert suits_a_photo(*size) is suits_a_photo(*reversed(size)) is suits
