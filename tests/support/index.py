"""A package index on loopback, with wheels made from the installed yt-dlp."""

import hashlib
import json
import re
from functools import cache
from importlib import metadata
from io import BytesIO
from zipfile import ZipFile

from clipferry_ops.local.loopback import LoopbackServer, Response

JSON = "application/vnd.pypi.simple.v1+json"
SOLVER = metadata.version("yt-dlp-ejs")

# Makes a video's title tell which release resolved it.
_SIGNATURE = b"""
from yt_dlp.version import __version__ as _version
_extract = GenericIE._real_extract
GenericIE._real_extract = lambda self, url: {**_extract(self, url), "title": _version}
"""


@cache
def installed(project):
    files = [it for it in metadata.files(project) if it.parts[0] == project.replace("-", "_")]
    return {str(it): it.read_binary() for it in files if it.suffix != ".pyc"}


def version_file(version):
    text = installed("yt-dlp")["yt_dlp/version.py"]
    return text + f"\n__version__ = {version.removesuffix('.dev0')!r}\n".encode()


def working_files(version):
    files, generic = installed("yt-dlp"), "yt_dlp/extractor/generic.py"
    return files | {
        "yt_dlp/version.py": version_file(version),
        generic: files[generic] + _SIGNATURE,
    }


def renamed(name):
    """The files that change when yt-dlp renames this throughout, and so goes on working itself."""
    word, new_name = re.compile(rb"\b%s\b" % name.encode()), f"{name}_renamed".encode()
    files = installed("yt-dlp").items()
    changed = {path: word.sub(new_name, text) for path, text in files if name.encode() in text}
    assert changed, f"yt-dlp has no {name}"
    return changed


def hollow_files(version):
    """Says the right version, and can do nothing."""
    return {"yt_dlp/__init__.py": "", "yt_dlp/version.py": version_file(version)}


def wheel(files):
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Index(LoopbackServer):
    def __init__(self):
        super().__init__(self._answer, max_body_bytes=0)
        self.simple_url = f"{self.url}/simple/"
        self.listed = {"yt-dlp": {}, "yt-dlp-ejs": {}}
        self.wheels, self.requests = {}, []
        self.page = None
        """Served instead of any project's page."""
        self.add("yt-dlp-ejs", SOLVER, wheel(installed("yt-dlp-ejs")))
        self.add("yt-dlp-ejs", "99.0.0", b"Newer, but no release pins it.")

    def publish(self, version, files, *, solver=SOLVER):
        pin = f"Requires-Dist: yt-dlp-ejs=={solver}; extra == 'default'\n" if solver else ""
        about = {f"yt_dlp-{version}.dist-info/METADATA": f"Name: yt-dlp\n{pin}"}
        return self.add("yt-dlp", version, wheel(files | about))

    def add(self, project, version, content):
        name = f"{project.replace('-', '_')}-{version}-py3-none-any.whl"
        self.wheels[f"/files/{name}"] = content
        hashes = {"sha256": hashlib.sha256(content).hexdigest()}
        entry = {"filename": name, "url": f"../../files/{name}", "hashes": hashes, "yanked": False}
        self.listed[project][version] = entry
        return entry

    def _answer(self, request):
        self.requests.append(request.target)
        if request.target in self.wheels:
            return Response(200, body=self.wheels[request.target])
        project = request.target.removeprefix("/simple/").removesuffix("/")
        if project not in self.listed or request.headers["accept"] != JSON:
            return Response(404)
        page = {"meta": {"api-version": "1.0"}, "files": list(self.listed[project].values())}
        return self.page or Response(200, {"content-type": JSON}, json.dumps(page).encode())
