"""A package index, through its JSON simple API (PEP 691).

The hashes come from the same index as the wheels, so they catch a damaged or swapped file, and not
a malicious release.
"""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from time import monotonic
from urllib.parse import urljoin

import httpx
from pydantic import ValidationError

from clipferry.adapters.releases.wheels import pinned_solver, unpack_package
from clipferry.domain.releases import IndexWheel, is_version, wheel_of
from clipferry.domain.values import Value
from clipferry.steps.ports.errors import Outage

MAX_PAGE_BYTES = 16 * 2**20
MAX_WHEEL_BYTES = 32 * 2**20  # About ten times yt-dlp's.
MAX_REDIRECTS = 5
MAX_SECONDS_PER_FILE = 30

_JSON = "application/vnd.pypi.simple.v1+json"


class _File(Value):
    filename: str
    url: str
    hashes: dict[str, str]
    yanked: bool | str = False  # A string gives the reason.


class _Page(Value):
    files: list[_File]


class SimpleIndex:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._client = httpx.Client(
            transport=httpx.HTTPTransport(retries=1),
            timeout=10,
            follow_redirects=True,
            max_redirects=MAX_REDIRECTS,
            event_hooks={"request": [self._refuse_downgrade]},
        )

    def wheels(self, project: str = "yt-dlp") -> Sequence[IndexWheel]:
        body, page_url = self._get(f"{self._url}/{project}/", _JSON, MAX_PAGE_BYTES)
        try:
            files = _Page.model_validate_json(body).files
            return [wheel for file in files if (wheel := _wheel(file, project, page_url))]
        except (ValidationError, ValueError):
            raise Outage("index_not_simple_json") from None

    def install(self, wheel: IndexWheel, folder: Path) -> None:
        content = self._download(wheel)
        solver = wheel_of(pinned_solver(content), self.wheels("yt-dlp-ejs"))
        if solver is None:
            raise Outage("solver_not_on_index")  # A mirror can lag.
        unpack_package(content, "yt_dlp", folder)
        unpack_package(self._download(solver), "yt_dlp_ejs", folder)

    def _download(self, wheel: IndexWheel) -> bytes:
        content, _ = self._get(wheel.url, "*/*", MAX_WHEEL_BYTES)
        if sha256(content).hexdigest() != wheel.sha256:
            raise Outage("hash_mismatch")
        return content

    def _get(self, url: str, accept: str, max_bytes: int) -> tuple[bytes, str]:
        """The body, and the address that it came from in the end."""
        body, deadline = bytearray(), monotonic() + MAX_SECONDS_PER_FILE
        try:
            with self._client.stream("GET", url, headers={"Accept": accept}) as response:
                if response.status_code != httpx.codes.OK:
                    raise Outage(f"index_http_{response.status_code}")
                for block in response.iter_bytes():
                    body += block
                    if len(body) > max_bytes:
                        raise Outage("index_file_too_large")
                    if monotonic() > deadline:
                        raise Outage("index_too_slow")
                return bytes(body), str(response.url)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Outage(f"index_{type(error).__name__}") from None

    def _refuse_downgrade(self, request: httpx.Request) -> None:
        """The hashes are only as good as the connection that brought them."""
        if self._url.startswith("https:") and request.url.scheme != "https":
            raise Outage("index_left_https")


def _wheel(file: _File, project: str, page_url: str) -> IndexWheel | None:
    """Only a pure-Python wheel with a SHA-256 will do: nothing is built, or taken on trust."""
    name, _, rest = file.filename.partition("-")
    version, _, tags = rest.partition("-")
    is_wheel = name == project.replace("-", "_") and tags.endswith("py3-none-any.whl")
    if not (is_wheel and is_version(version) and "sha256" in file.hashes):
        return None
    return IndexWheel(
        version=version,
        url=urljoin(page_url, file.url),
        sha256=file.hashes["sha256"].lower(),
        is_yanked=bool(file.yanked),
    )
