"""The updater and a downloader's yt-dlp, on real wheels from a loopback index."""

import os
import shutil
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from unittest.mock import Mock, patch

import pytest

from clipferry.adapters import machine
from clipferry.adapters.aws import table
from clipferry.adapters.releases import index as index_adapter
from clipferry.adapters.releases import wheels
from clipferry.adapters.releases.smoke import smoke_test
from clipferry.adapters.releases.updating_client import CHECK_INTERVAL, UpdatingSiteClient
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.domain.releases import POINTER_ID, RejectionReason, ReleasePointer
from clipferry.handlers.settings import UpdaterSettings
from clipferry.handlers.updater import wire
from clipferry.steps.ports.releases import BadRelease
from clipferry.steps.shared.records import update_record
from clipferry.steps.updater import UNUSED_BUNDLE_LIFETIME, update
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.loopback import Response
from clipferry_ops.local.resources import create_resources
from clipferry_ops.template import Template
from tests.support.index import (
    SOLVER,
    Index,
    hollow_files,
    renamed,
    version_file,
    wheel,
    working_files,
)

FIRST, SECOND = "2999.1.1", "2999.1.2"


class World:
    def __init__(self, aws, references, index):
        self.aws, self.bucket, self.index = aws, references["Bucket"], index
        self.skipped = timedelta()
        settings = UpdaterSettings(
            TABLE_NAME=references["Table"],
            BUCKET_NAME=self.bucket,
            YT_DLP_UPDATES="stable",
            PACKAGE_INDEX_URL=index.simple_url,
        )
        self.updater = wire(settings, self.now)
        self.move(lambda it: ReleasePointer(revision=it.revision))

    def now(self):
        return machine.now() + self.skipped

    def pointer(self):
        return self.updater.table.get(ReleasePointer, POINTER_ID) or ReleasePointer()

    def move(self, rule):
        update_record(self.updater.table, self.pointer(), rule)

    def update(self, **changes):
        update(replace(self.updater, **changes))
        return self.pointer()

    def stored(self):
        listing = self.aws.client("s3").list_objects_v2(Bucket=self.bucket)
        return {it["Key"] for it in listing.get("Contents", [])}

    def bundle(self, files, folder):
        folder.mkdir(exist_ok=True)
        wheels.unpack_package(wheel(files), "yt_dlp", folder)
        return self.updater.bundles.put(folder)


@pytest.fixture(scope="module")
def new_world(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("tmp")
    with (
        LocalAws() as aws,
        patch.dict(os.environ, AWS_ENDPOINT_URL=aws.url),
        patch.object(machine, "gettempdir", lambda: scratch),
        patch.object(table, "_client", table._client.__wrapped__),  # Not another test's AWS.
    ):
        yield partial(World, aws, create_resources(Template.load(), aws).references)


@pytest.fixture
def world(new_world, measured):
    with Index() as index:
        world = new_world(index)
        world.failures = lambda: len(measured("UpdaterFailed"))
        yield world


@pytest.fixture(scope="module")
def first(new_world):
    """A release that the updater has installed."""
    with Index() as index:
        world = new_world(index)
        index.publish(FIRST, working_files(FIRST) | {"clipferry/__init__.py": "raise SystemExit"})
        pointer = world.update()
    assert pointer.current.version == FIRST
    return pointer.current


@pytest.fixture
def failures(world, logged):
    def failures():
        reasons = [it["reason"] for it in logged() if it["message"] == "updater_failed"]
        assert world.failures() == len(reasons)
        return reasons

    return failures


def test_with_nothing_new_only_the_page_is_read(first, world):
    world.move(lambda it: it.switch(first))
    world.index.publish(FIRST, {})
    world.index.publish("2999.1.2.1200.dev0", {})
    world.index.publish("2999.1.3", {})["hashes"] = {"md5": "0" * 32}
    world.index.publish("2999.1.4", {})["filename"] = "yt_dlp-2999.1.4.tar.gz"

    assert (world.update().current, world.failures()) == (first, 0)
    assert world.index.requests == ["/simple/yt-dlp/"]


@pytest.mark.parametrize(("project", "version"), [("yt-dlp", FIRST), ("yt-dlp-ejs", SOLVER)])
def test_a_wrong_hash_changes_nothing_and_is_tried_again(world, failures, project, version):
    world.index.publish(FIRST, hollow_files(FIRST))
    world.index.listed[project][version]["hashes"]["sha256"] = "0" * 64

    assert world.update() == world.update() == ReleasePointer(revision=world.pointer().revision)
    assert failures() == ["hash_mismatch"] * 2


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (Response(503), "index_http_503"),
        (Response(200, body=b"<html>"), "index_not_simple_json"),
        (Response(200, body=b" " * (index_adapter.MAX_PAGE_BYTES + 1)), "index_file_too_large"),
        (Response(302, {"location": "/simple/yt-dlp/"}), "index_TooManyRedirects"),
    ],
)
def test_a_failing_index_leaves_the_release_in_use(first, world, failures, page, reason):
    world.move(lambda it: it.switch(first))
    world.index.page = page

    assert (world.update().current, failures()) == (first, [reason])


def test_a_release_waits_for_its_solver_to_be_published(world, failures):
    world.index.publish(FIRST, hollow_files(FIRST), solver="98.0.0")

    assert (world.update().rejected, failures()) == ((), ["solver_not_on_index"])


def wrong_solver(index):
    vendor = "yt_dlp/extractor/youtube/jsc/_builtin/vendor/__init__.py"
    index.publish(SECOND, hollow_files(SECOND) | {vendor: "HASHES = {'core': 'other'}"})


BAD_RELEASES = {
    "not a zip": (lambda it: it.add("yt-dlp", SECOND, b"<html>"), "wheel_unreadable"),
    "no pin": (lambda it: it.publish(SECOND, {}, solver=None), "solver_not_pinned"),
    "too many files": (
        lambda it: it.publish(SECOND, {str(n): "" for n in range(wheels.MAX_FILES)}),
        "wheel_too_large",
    ),
    "empty": (lambda it: it.publish(SECOND, {}), "pair_check_failed"),
    "another version": (lambda it: it.publish(SECOND, hollow_files(FIRST)), "pair_check_failed"),
    "wrong solver": (wrong_solver, "pair_check_failed"),
    "a private name is gone": (
        lambda it: it.publish(SECOND, working_files(SECOND) | renamed("_create_instance")),
        "backend_check_failed",
    ),
    "does not start": (lambda it: it.publish(SECOND, hollow_files(SECOND)), "backend_check_failed"),
}


@pytest.mark.parametrize(("publish", "reason"), BAD_RELEASES.values(), ids=BAD_RELEASES)
def test_a_bad_release_is_rejected_once_and_never_stored(first, world, failures, publish, reason):
    world.move(lambda it: it.switch(first))
    stored = world.stored()
    publish(world.index)

    world.update()
    pointer = world.update()

    assert (pointer.current, [it.version for it in pointer.rejected]) == (first, [SECOND])
    assert (failures(), world.stored()) == ([reason], stored)


@pytest.fixture(scope="module")
def compiled(first, new_world, tmp_path_factory):
    """A working release with its bytecode, which saves each test most of its time."""
    folder = tmp_path_factory.mktemp("compiled")
    with Index() as index:
        new_world(index).updater.bundles.unpack(first.sha256, folder)
    return folder


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("build_request_director", "backend_check_failed"),
        ("_get_proxies", "curl_guard_not_found"),
        ("_ready", "cookies_blocked"),
        ("real_download", "download_unsupported"),
    ],
)
def test_a_release_that_renames_what_we_rely_on_is_rejected(compiled, tmp_path, name, reason):
    """With each of these the child still starts, and delivers a plain MP4."""
    release = shutil.copytree(compiled, tmp_path / "release")
    wheels.unpack_package(wheel(renamed(name)), "yt_dlp", release)

    with pytest.raises(BadRelease, match=reason):
        smoke_test(release, FIRST)


def test_a_wheel_writes_nothing_outside_its_folder(tmp_path):
    wheels.unpack_package(wheel({"yt_dlp/../../out.py": ""}), "yt_dlp", tmp_path / "release")

    assert list(tmp_path.rglob("*.py")) == [tmp_path / "release/yt_dlp/out.py"]


def test_a_yanked_release_is_rolled_back_and_later_removed(first, world, tmp_path):
    second = first.but(version=SECOND, sha256=world.bundle(hollow_files(SECOND), tmp_path))
    world.move(lambda it: it.switch(first).switch(second))
    world.index.publish(SECOND, {})["yanked"] = "It breaks YouTube"
    world.skipped = 2 * UNUSED_BUNDLE_LIFETIME

    pointer = world.update()

    assert (pointer.current, pointer.rejected[0].fault) == (first, RejectionReason.YANKED)
    assert world.stored() == {f"releases/{first.sha256}.tar.gz"}


def test_after_a_deploy_a_release_that_no_longer_works_is_rolled_back(first, world, tmp_path):
    second = first.but(version=SECOND, sha256=world.bundle(hollow_files(SECOND), tmp_path))
    world.move(lambda it: it.switch(first).switch(second))

    pointer = world.update(build=replace(world.updater.build, fingerprint="next"))

    assert pointer.current == first.but(tested_with="next")
    assert ([it.version for it in pointer.rejected], world.failures()) == ([SECOND], 1)


def test_a_pin_that_comes_during_the_smoke_test_wins(first, world):
    world.move(lambda it: it.switch(first))
    world.index.publish(SECOND, hollow_files(SECOND))

    pointer = world.update(smoke_test=lambda *_: world.move(lambda it: it.pin(FIRST)))

    assert (pointer.current, pointer.pinned) == (first, FIRST)


def downloader(world, site, root):
    ports = {"table": world.updater.table, "bundles": world.updater.bundles}
    start = partial(YtDlpSiteClient, [site.address])
    return closing(UpdatingSiteClient(start, root=root, now=world.now, **ports))


@contextmanager
def in_session(sites, site, folder):
    """Gives a function that resolves. Our releases put their version in the title."""
    deadline = machine.now() + timedelta(minutes=2)
    spec = DownloadSpec(variant=Variant(), max_file_bytes=10**7)
    with sites.session(
        site.video("Layer").url, rules=(), folder=folder, deadline=deadline
    ) as session:
        yield lambda: session.resolve(spec, max_download_bytes=10**7).title


def version_in_use(sites, site, folder):
    with in_session(sites, site, folder) as resolve:
        return resolve()


def test_a_warm_downloader_moves_on_while_a_running_job_keeps_its_release(
    first, world, site, tmp_path
):
    world.updater.bundles.unpack(first.sha256, tmp_path / "second")
    sha256 = world.bundle({"yt_dlp/version.py": version_file(SECOND)}, tmp_path / "second")
    world.move(lambda it: it.switch(first))
    root = tmp_path / "releases"

    with downloader(world, site, root) as sites:
        assert version_in_use(sites, site, tmp_path) == FIRST
        world.move(lambda it: it.switch(first.but(version=SECOND, sha256=sha256)))
        calls = world.aws.calls()
        assert version_in_use(sites, site, tmp_path) == FIRST
        assert world.aws.calls() == calls

        world.skipped += CHECK_INTERVAL
        with in_session(sites, site, tmp_path) as resolve_running_job:
            sites.wait_for_check()
            assert version_in_use(sites, site, tmp_path) == SECOND
            assert resolve_running_job() == FIRST
        assert len(list(root.iterdir())) == 1


def test_a_warm_up_is_of_the_current_release(first, world, tmp_path):
    clients = []

    def start(folder):
        clients.append(Mock(folder=folder))
        return clients[-1]

    updater = world.updater
    sites = UpdatingSiteClient(
        start, table=updater.table, bundles=Mock(), root=tmp_path / "releases", now=updater.now
    )
    sites.wait_for_check()
    world.move(lambda it: it.switch(first))
    world.skipped += CHECK_INTERVAL

    sites.warm_up()

    assert [(bool(it.folder), it.warm_up.called) for it in clients] == [
        (False, False),
        (True, True),
    ]


def test_a_downloader_falls_back_to_the_layer_and_stays_there(
    first, world, site, tmp_path, logged, measured
):
    hollow = first.but(sha256=world.bundle(hollow_files(FIRST), tmp_path / "hollow"))
    altered = first.but(version=SECOND, sha256="2" * 64)
    world.aws.client("s3").put_object(
        Bucket=world.bucket, Key=f"releases/{altered.sha256}.tar.gz", Body=b"Other bytes"
    )
    older_than_layer = first.but(version="2020.1.1")
    world.move(lambda it: it.switch(hollow))

    with downloader(world, site, tmp_path / "releases") as sites:
        for release in (hollow, altered, older_than_layer, hollow):
            world.move(partial(ReleasePointer.switch, release=release))
            world.skipped += CHECK_INTERVAL
            assert version_in_use(sites, site, tmp_path) == "Layer"
            sites.wait_for_check()
        assert list((tmp_path / "releases").iterdir()) == []

    reasons = [it["reason"] for it in logged() if it["message"] == "release_fell_back"]
    assert reasons == ["does_not_start", "bundle_altered"]
    assert measured("ReleaseFellBack") == [1, 1]
