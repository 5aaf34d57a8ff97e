import hashlib
import re
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from clipferry_ops.programs import (
    ProgramsUnavailable,
    conda,
    ensure_programs,
    folders,
    installed_programs,
)
from clipferry_ops.programs.pins import LAMBDA_PLATFORM, Package, host_platform, locked_packages

on_lambdas_platform = pytest.mark.skipif(
    host_platform() != LAMBDA_PLATFORM, reason="the layer's binaries need Linux on x86_64"
)


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # One failed download makes the client drop the others.
            super().handle()


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """The folder of packages in an empty conda channel on loopback."""
    root = tmp_path / "channel"
    (root / LAMBDA_PLATFORM).mkdir(parents=True)
    handler = partial(QuietHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(conda, "CHANNEL", f"http://127.0.0.1:{server.server_port}/")
        yield root / LAMBDA_PLATFORM
        server.shutdown()


@pytest.fixture
def user_cache(tmp_path, monkeypatch):
    """Makes the package look installed from a wheel, for a user with an empty cache."""
    monkeypatch.setattr(folders, "CHECKOUT", tmp_path / "lib")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_ffmpeg_has_the_encoders_that_we_use():
    listed = output_of(ensure_programs() / "ffmpeg", "-hide_banner", "-encoders").split()

    wanted = "aac gif libaom-av1 libmp3lame libopus libvpx-vp9 libx264 libx265 mjpeg"
    assert set(wanted.split()) <= set(listed)


def test_quickjs_runs():
    assert output_of(ensure_programs() / "qjs", "-e", "print(6 * 7)") == "42\n"


@on_lambdas_platform
def test_libraries_on_lambdas_path_do_not_replace_ffmpegs_own(tmp_path):
    programs = ensure_programs()
    for library in (programs / "shared").iterdir():
        (tmp_path / library.name).write_text("not a library")

    version = output_of(programs / "ffprobe", "-version", env={"LD_LIBRARY_PATH": str(tmp_path)})

    assert version.startswith("ffprobe version")


@on_lambdas_platform
def test_every_package_comes_with_its_licence():
    licenses = ensure_programs().parent / "licenses"

    for package in locked_packages():
        [folder] = licenses.glob(re.sub("libfreetype6-.*", "freetype-*", package.label))
        assert {path.name for path in folder.iterdir()} - {"recipe"}, package


def test_finding_installed_programs_does_not_load_the_installer():
    ensure_programs()
    code = "import sys, clipferry_ops.programs as p; p.ensure_programs(); print(*sys.modules)"

    assert "rattler" not in output_of(sys.executable, "-c", code).split()


def test_looking_for_the_programs_installs_nothing(user_cache):
    assert installed_programs() is None
    assert not user_cache.exists()


def test_a_failed_download_is_explained_and_does_not_count_as_installed(user_cache, channel):
    with pytest.raises(ProgramsUnavailable, match="Could not install") as refusal:
        ensure_programs(LAMBDA_PLATFORM)

    assert str(user_cache / "clipferry") in str(refusal.value)
    assert installed_programs(LAMBDA_PLATFORM) is None


def test_only_a_package_with_the_locked_checksum_is_accepted(channel, tmp_path):
    archive = channel / "tool-1-0.tar.bz2"
    with tarfile.open(archive, "w:bz2") as tar:
        tar.add(__file__, "bin/tool")
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()

    [folder] = conda.unpack([Package(archive.name, checksum, "MIT")], tmp_path / "good")
    assert (folder / "bin/tool").exists()
    with pytest.raises(ValueError, match="checksum"):
        conda.unpack([Package(archive.name, "0" * 64, "MIT")], tmp_path / "bad")


def test_callers_at_the_same_time_install_once_and_all_see_the_result(tmp_path):
    prefix, installs, start = tmp_path / "tool", [], threading.Barrier(8)

    def install(prefix, downloads):
        installs.append(prefix)
        subprocess.run(["touch", prefix / "program"], check=True)

    def call(_):
        start.wait()
        folders.fill_once(prefix, install)
        return (prefix / "program").exists()

    with ThreadPoolExecutor(start.parties) as pool:
        assert all(pool.map(call, range(start.parties)))
    assert len(installs) == 1


def test_an_install_that_was_killed_is_done_again_from_nothing(tmp_path):
    prefix = tmp_path / "tool"
    dies_halfway = """
import os, pathlib, sys
from clipferry_ops.programs.folders import fill_once
fill_once(pathlib.Path(sys.argv[1]), lambda prefix, _: ((prefix / "half").touch(), os._exit(9)))
"""
    assert subprocess.run([sys.executable, "-c", dies_halfway, prefix]).returncode == 9
    assert not folders.is_complete(prefix)

    folders.fill_once(prefix, lambda prefix, _: (prefix / "whole").touch())

    assert {path.name for path in prefix.iterdir()} == {"whole", folders.COMPLETE_MARKER}
