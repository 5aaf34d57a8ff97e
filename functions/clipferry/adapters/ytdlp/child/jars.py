"""One of the operator's cookie jars, with the cookies that its site has renewed since the export.

The downloader may not write the jar itself. It encrypts the renewed cookies with a key that derives
from the jar, so that they can be stored where only a holder of the jar can read them.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from http.cookiejar import Cookie
from io import StringIO

from Cryptodome.Cipher import AES
from yt_dlp.cookies import YoutubeDLCookieJar

from clipferry.domain.links.sites import SiteRule, rule_for_host
from clipferry.domain.routes.visits import MAX_RENEWALS_CHARS, Login

_NONCE_BYTES = _TAG_BYTES = 16

_Renewals = dict[str, tuple[str | None, int | None]]
"""Each renewed cookie's value and expiry."""


class Jar:
    def __init__(self, rule: SiteRule, login: Login, *, is_second_try: bool = False) -> None:
        """A second try takes the jar as it was exported."""
        self.rule, self.index = rule, login.jar_index
        text = rule.jars[login.jar_index]
        self._key = sha256(b"renewals\0" + text.encode()).digest()
        exported = YoutubeDLCookieJar(StringIO(text))
        exported.load()
        self.cookies = self.own(exported)
        self._exported = _by_name(self.cookies)
        self._renewals = {} if is_second_try else self._decrypt(login.renewals)
        self.is_second_try = is_second_try
        for cookie in self.cookies:
            cookie.value, cookie.expires = (self._exported | self._renewals)[_name(cookie)]

    @property
    def is_renewed(self) -> bool:
        return bool(self._renewals)

    def own(self, cookies: Iterable[Cookie]) -> list[Cookie]:
        """Only the site's own: an export can hold the logins of a whole browser."""
        return [
            cookie
            for cookie in cookies
            if rule_for_host(domain := cookie.domain.lstrip("."), [self.rule])
            or self.rule.domain.endswith(f".{domain}")
        ]

    def renewals_in(self, cookies: Iterable[Cookie]) -> str | None:
        """Encrypted, or None if there is nothing new. Only exported cookies are kept."""
        renewals = {
            name: now
            for name, now in _by_name(cookies).items()
            if self._exported.get(name, now) != now
        }
        if renewals == self._renewals and not self.is_second_try:
            return None
        cipher = AES.new(self._key, AES.MODE_GCM)
        body, tag = cipher.encrypt_and_digest(json.dumps(renewals).encode())
        text = b64encode(bytes(cipher.nonce) + tag + body).decode()
        return text if len(text) <= MAX_RENEWALS_CHARS else None

    def _decrypt(self, text: str) -> _Renewals:
        with suppress(ValueError):  # There are none, or they are damaged.
            data = b64decode(text)
            nonce, rest = data[:_NONCE_BYTES], data[_NONCE_BYTES:]
            cipher = AES.new(self._key, AES.MODE_GCM, nonce=nonce)
            renewals = json.loads(cipher.decrypt_and_verify(rest[_TAG_BYTES:], rest[:_TAG_BYTES]))
            return {name: (value, expires) for name, (value, expires) in renewals.items()}
        return {}


def _name(cookie: Cookie) -> str:
    return f"{cookie.domain}\t{cookie.path}\t{cookie.name}"


def _by_name(cookies: Iterable[Cookie]) -> _Renewals:
    return {_name(it): (it.value, it.expires) for it in cookies}
