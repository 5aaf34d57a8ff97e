"""Locks the conda packages that ffmpeg, ffprobe and qjs load on Lambda."""

import asyncio
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import rattler

from clipferry_ops.programs.conda import unpack
from clipferry_ops.programs.pins import CHANNEL, LAMBDA_PLATFORM, LOCK_FILE, SPECS, Package
from clipferry_ops.programs.prune import loaded_files

# Lambda has glibc 2.34, but the tests run these files too, on developers' older systems.
OLDEST_SYSTEM = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}


def solve(*specs: str, constraints: tuple[str, ...] = ()) -> dict[str, rattler.RepoDataRecord]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in OLDEST_SYSTEM.items()
    ]
    records = asyncio.run(
        rattler.solve(
            [CHANNEL],
            specs,
            platforms=[rattler.Subdir(LAMBDA_PLATFORM), rattler.Subdir("noarch")],
            virtual_packages=system,
            constraints=constraints,
        )
    )
    return {record.name.normalized: record for record in records}


def as_package(record: rattler.RepoDataRecord) -> Package:
    if record.sha256 is None or record.license is None:
        raise SystemExit(f"{record.file_name} has no checksum or no licence")
    return Package(record.file_name, record.sha256.hex(), record.license)


def main() -> None:
    records = solve(*SPECS)
    # Only libxml2 loads ICU's 34 MiB, and it has a build without. Cairo asks for ICU though it
    # never loads it, so that build needs a solve of its own.
    libxml2 = f"libxml2-16 =={records['libxml2-16'].version}"
    records["libxml2-16"] = solve(libxml2, constraints=("icu <0",))["libxml2-16"]
    packages = [
        as_package(record)
        for _, record in sorted(records.items())
        if record.subdir == LAMBDA_PLATFORM
    ]
    with tempfile.TemporaryDirectory() as scratch:
        files = loaded_files(unpack(packages, Path(scratch))).values()
        used = {file.relative_to(scratch).parts[0] for file in files}
    used.add(as_package(records["freetype"]).label)  # It holds the licence of libfreetype6.
    entries = [asdict(package) for package in packages if package.label in used]
    LOCK_FILE.write_text(json.dumps(entries, indent=2) + "\n")


if __name__ == "__main__":
    main()
