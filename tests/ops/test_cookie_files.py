"""However cookies were exported, yt-dlp's jar ends up with the same ones."""

import io
import json
import random

import pytest
from yt_dlp.cookies import YoutubeDLCookieJar

from clipferry_ops.commands.inputs import MAX_INPUT_MB, file_text
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.cookies import import_cookies

YEAR_2100 = 4102444800
CLEAN = (
    "# Netscape HTTP Cookie File\n"
    f".youtube.com\tTRUE\t/\tTRUE\t{YEAR_2100}\tSID\thush/1=\n"
    'www.youtube.com\tFALSE\t/\tFALSE\t0\tPREF\t"hush 2"\n'
    ".youtube.com\tTRUE\t/\tTRUE\t0\tEMPTY\t\n"
)
IN_THE_JAR = {
    (".youtube.com", True, YEAR_2100, "SID", "hush/1="),
    ("www.youtube.com", False, None, "PREF", '"hush 2"'),
    (".youtube.com", True, None, "EMPTY", ""),
}
EXTENSION = [
    {"domain": domain, "hostOnly": domain[0] != ".", "secure": secure, "name": name, "value": value}
    | ({"expirationDate": expiry + 0.25} if expiry else {"session": True})
    for domain, secure, expiry, name, value in sorted(IN_THE_JAR, key=str)
]
QUICK_MANAGER = [
    {
        "Host raw": f"https://{domain}/",
        "Name raw": name,
        "Content raw": value,
        "Expires": "01-01-2100 00:00:00",
        "Expires raw": str(expiry or 0),
        "Send for raw": str(secure).lower(),
    }
    for domain, secure, expiry, name, value in IN_THE_JAR
]
PLAYWRIGHT = [
    {"domain": domain, "secure": secure, "expires": expiry or -1, "name": name, "value": value}
    for domain, secure, expiry, name, value in IN_THE_JAR
]
SAVED = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "HttpOnly": CLEAN.replace("\n.", "\n#HttpOnly_."),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "big-endian UTF-16": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "accented comment": f"# Café\n{CLEAN}",
    "spaces": CLEAN.replace("\t", "    "),
    "some spaces": CLEAN.replace("\tTRUE\t/", " TRUE\t/"),
    "small flags": CLEAN.replace("TRUE", "true"),
    "dot without flag": CLEAN.replace("com\tTRUE", "com\tFALSE"),
    "flag without dot": CLEAN.replace("\n.", "\n"),
    "blank expiry": CLEAN.replace("\t0\t", "\t\t"),
    "fraction": CLEAN.replace(str(YEAR_2100), f"{YEAR_2100}.73"),
    "milliseconds": CLEAN.replace(str(YEAR_2100), f"{YEAR_2100}123"),
    "microseconds": CLEAN.replace(str(YEAR_2100), f"{YEAR_2100}123456"),
    "Chrome's epoch": CLEAN.replace(str(YEAR_2100), f"{YEAR_2100 + 11644473600}000000"),
    "ISO date": CLEAN.replace(str(YEAR_2100), "2100-01-01T00:00:00.000Z"),
    "HTTP date": CLEAN.replace(str(YEAR_2100), "Fri, 01 Jan 2100 00:00:00 GMT"),
    "an older export before it": CLEAN.replace("hush/1=", "stale") + CLEAN,
    "other sites": CLEAN + CLEAN.replace("youtube", "notyoutube") + "bank.example\tTRUE\t/\n",
    "JSON": json.dumps(EXTENSION, indent=2),
    "JSON in UTF-16": json.dumps(EXTENSION).encode("utf-16"),
    "Quick Manager": json.dumps(QUICK_MANAGER),
    "Playwright": json.dumps({"cookies": PLAYWRIGHT, "origins": []}),
}


def jar_of(text, domain="youtube.com"):
    jar = YoutubeDLCookieJar()
    jar.load(io.StringIO(import_cookies(text, domain)[0]))
    return jar


@pytest.mark.parametrize("form", SAVED)
def test_every_export_gives_the_same_cookies(form, tmp_path):
    saved = SAVED[form]
    (tmp_path / "cookies").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    jar = jar_of(file_text(str(tmp_path / "cookies"), what="cookie file"))
    assert {(c.domain, c.secure, c.expires, c.name, c.value) for c in jar} == IN_THE_JAR


@pytest.mark.parametrize(
    "pasted", ["a=1; b=x=y", "Cookie: a=1; b=x=y;\r\n", "cookie\na=1;\nb=x=y", "'cookie:a=1;b=x=y'"]
)
def test_a_pasted_header_is_sent_to_the_site_alone_and_only_over_https(pasted):
    jar = jar_of(pasted)
    assert jar.get_cookie_header("https://www.youtube.com/watch") == "a=1; b=x=y"
    assert not jar.get_cookie_header("http://www.youtube.com/watch")
    assert not jar.get_cookie_header("https://example.com/")


@pytest.mark.parametrize(
    ("domain", "kept"),
    [
        ("x.com", {".x.com", ".twitter.com"}),
        ("video.example.com", {".example.com", "cdn.video.example.com"}),
    ],
)
def test_a_site_keeps_its_aliases_cookies_and_those_that_its_parent_shares(domain, kept):
    hosts = ".com .x.com .twitter.com .box.com .example.com example.com mail.example.com"
    lines = [f"{host} FALSE / TRUE 0 a b" for host in [*hosts.split(), "cdn.video.example.com"]]
    assert {cookie.domain for cookie in jar_of("\n".join(lines), domain)} == kept


def test_what_is_left_out_is_counted():
    text = CLEAN.replace("hush 2", "☃") + CLEAN.replace("youtube", "vimeo")
    assert import_cookies(text, "youtube.com")[1] == [
        "Cookies of other sites: 3 left out.",
        "Cookies with characters that cannot be sent: 1 left out.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Netscape HTTP Cookie File\n", "holds no cookies"),
        (CLEAN.replace("youtube", "vimeo"), "no cookies for youtube.com, only 3 for other"),
        (".youtube.com TRUE / TRUE 1700000000000 SID hush", "has expired, the last on 2023-11-14"),
        (CLEAN + ".youtube.com\tTRUE\thush", "Line 5 .* 3 of a cookie's 7 columns"),
        (CLEAN.replace("hush/", "hush\nhush"), "Line 3 .* 1 of a cookie's 7 columns"),
        (CLEAN.replace(str(YEAR_2100), "hush"), "Line 2 .* expiry"),
        ("SID\thush\t.youtube.com\t/\tSession\t40\t✓", "Line 1 .* TRUE or FALSE"),
        (json.dumps(EXTENSION)[:-9], "JSON is faulty at line 1"),
        ("[" * 100_000, "JSON is faulty"),
        ('{"SID": "hush"}', "lacks a domain"),
        ('{"version": 2, "data": "hush"}', "encrypted"),
        (CLEAN.encode("utf-16-be").decode(), "not plain text.* UTF-8"),
        ("curl 'https://youtube.com' -b 'a=hush'", "curl command"),
        ("hush==", "no name"),
        ("a=1; b=hush…", "Part 2"),
        ("a=" + "hush" * 20_000, "over 64 kB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_its_cause_and_quotes_no_value(text, cause):
    with pytest.raises(CommandFailed, match=cause) as refusal:
        import_cookies(text, "youtube.com")
    assert "hush" not in str(refusal.value)


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "video").open("wb") as file:
        file.truncate(MAX_INPUT_MB * 2**20 + 1)
    with pytest.raises(CommandFailed, match="over 8 MB"):
        file_text(str(tmp_path / "video"), what="cookie file")


def test_a_mangled_file_is_refused_or_loads_whole(capsys):
    chance, loaded = random.Random(3), 0
    texts = [text for text in SAVED.values() if isinstance(text, str)] + ["Cookie: a=hush; b=hush"]
    scraps = [*"\t\n\r \0\x0b\x85.#$;=\"'[{,-é\ud800", "", "1e999", "9" * 30, "null", "TRUE", "\\t"]
    for _ in range(3000):
        text = chance.choice(texts)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(scraps) + text[at + chance.choice([0, 1, 9]) :]
        try:
            clean, said = import_cookies(text, "youtube.com")
        except CommandFailed as refusal:
            clean, said = None, [str(refusal)]
        assert "hush" not in str(said), text
        if clean:
            jar = jar_of(text)
            assert len(jar) == clean.count("\n") - 1, text
            assert all(f".{cookie.domain}".endswith(".youtube.com") for cookie in jar), text
            loaded += 1
    assert 500 < loaded < 2500
    assert capsys.readouterr().err == ""  # Where yt-dlp prints each line that it skips.
