"""Fetches the programs' packages from conda-forge."""

import asyncio
import shutil
from collections.abc import Sequence
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

from clipferry_ops.programs.pins import CHANNEL, LAMBDA_PLATFORM, Package, locked_packages
from clipferry_ops.programs.prune import copy_programs

PARALLEL_DOWNLOADS = 8
SOURCE_NOTICE = """\
The programs in bin/ and their libraries are conda-forge's builds, with symbols removed and the
programs' library path changed. Each folder here is named for a package and holds its licence
(libfreetype6's is under freetype).
For a package under the GPL or LGPL, recipe/ gives the address and checksum of its source, with
the patches and scripts that built it.

"""


def install_locked(prefix: Path, downloads: Path) -> None:
    """Install exactly what the media layer ships. This works on any host."""
    packages = locked_packages()
    copy_programs(unpack(packages, downloads), prefix / "bin")
    _copy_licenses(packages, downloads, prefix / "licenses")


def install_solved(specs: Sequence[str], prefix: Path, downloads: Path) -> None:
    """Install packages whole, with the libraries that suit this host."""

    async def solve_and_install() -> None:
        records = await rattler.solve(
            [CHANNEL],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    asyncio.run(solve_and_install())


def unpack(packages: Sequence[Package], downloads: Path) -> list[Path]:
    """Download and unpack each package into a folder of its own, checking its hash."""
    base_url = rattler.Channel(CHANNEL).base_url.rstrip("/")
    client = rattler.Client.default_client()
    slots = asyncio.Semaphore(PARALLEL_DOWNLOADS)

    async def unpack_one(package: Package) -> Path:
        url = f"{base_url}/{LAMBDA_PLATFORM}/{package.file_name}"
        folder = downloads / package.label
        async with slots:
            sha256, _ = await download_and_extract(client, url, folder)
        if sha256.hex() != package.sha256:
            raise ValueError(f"{package.file_name} does not have the checksum in the lock file")
        return folder

    async def unpack_all() -> list[Path]:
        return await asyncio.gather(*map(unpack_one, packages))

    return asyncio.run(unpack_all())


def _copy_licenses(packages: Sequence[Package], downloads: Path, licenses: Path) -> None:
    for package in packages:
        info = downloads / package.label / "info"
        target = licenses / package.label
        target.mkdir(parents=True)
        # GCC's libraries keep their licence among the installed files.
        for texts in (info / "licenses", info.parent / "share" / "licenses"):
            if texts.is_dir():
                shutil.copytree(texts, target, dirs_exist_ok=True)
        if "GPL" in package.license:
            shutil.copytree(info / "recipe", target / "recipe")
    listing = "".join(f"{package.label}: {package.license}\n" for package in packages)
    (licenses / "README.txt").write_text(SOURCE_NOTICE + listing)
