"""Compares the many tags that sites give one language."""

from yt_dlp.utils import ISO639Utils

from clipferry.domain.media.languages import language_tag

# ISO 639-2's bibliographic codes, which yt-dlp lacks, and the languages that go by another's name.
_SYNONYMS = {
    "alb": "sqi",
    "arm": "hye",
    "baq": "eus",
    "bur": "mya",
    "chi": "zho",
    "cze": "ces",
    "dut": "nld",
    "fre": "fra",
    "geo": "kat",
    "ger": "deu",
    "gre": "ell",
    "ice": "isl",
    "mac": "mkd",
    "mao": "mri",
    "may": "msa",
    "per": "fas",
    "rum": "ron",
    "slo": "slk",
    "tib": "bod",
    "wel": "cym",
    "nob": "nor",
    "nno": "nor",
    "cmn": "zho",
    "fil": "tgl",
}
# Traditional Chinese, by its script or by the regions that write it, and Nynorsk.
_SECOND_FORMS = {"zho": {"hant", "tw", "hk", "mo"}, "nor": {"nn", "nno"}}


def base_of(tag: str) -> str:
    """The same for `de`, `de-at`, `deu`, `ger` and `german`."""
    word = tag.partition("-")[0]
    code = language_tag(word) or word
    code = ISO639Utils.short2long(code) or code if len(code) == 2 else code
    return _SYNONYMS.get(code, code)


def is_second_form(tag: str) -> bool:
    """Whether it names the other way to write its language than the bare language means."""
    subtags = set(tag.split("-"))
    return "hans" not in subtags and bool(subtags & _SECOND_FORMS.get(base_of(tag), set()))
