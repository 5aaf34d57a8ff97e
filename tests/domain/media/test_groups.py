from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.media.files import Kind, MediaFile, Shape
from clipferry.domain.media.groups import pack

FILES = st.builds(
    MediaFile,
    key=st.text(),
    name=st.text(),
    kind=st.sampled_from([Kind.VIDEO] * 6 + list(Kind)),
    size_bytes=st.integers(1, 100),
    shape=st.just(Shape()),
)


@given(st.lists(FILES, max_size=30), st.integers(100, 2000))
def test_parcels_keep_the_order_and_are_what_telegram_takes(files, max_bytes):
    parcels = pack(files, max_bytes=max_bytes)

    assert [file for parcel in parcels for file in parcel.files] == files
    for parcel in parcels:
        kinds = {file.kind for file in parcel.files}
        assert len(kinds) == 1 or kinds == {Kind.PHOTO, Kind.VIDEO}
        assert len(parcel.files) <= (1 if Kind.ANIMATION in kinds else 10)
        assert sum(file.size_bytes for file in parcel.files) <= max_bytes
