"""Builds one layer, or the functions' code, for `sam build`. It runs on Linux or macOS."""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

from clipferry_ops.programs import elf, ensure_programs
from clipferry_ops.programs.pins import LAMBDA_PLATFORM
from scripts.lambda_python import lambda_python
from scripts.lambda_runtime import UV_TARGET

# botocore describes every service of AWS. A client for one that is not named here cannot be made.
AWS_SERVICES = {"budgets", "cloudwatch", "dynamodb", "s3", "sns", "sqs", "ssm", "sts"}


def build_libraries(layer: Path) -> None:
    packages = install_packages(Path("layers/libraries.txt"), layer)
    for service in (packages / "botocore" / "data").iterdir():
        if service.is_dir() and service.name not in AWS_SERVICES:
            shutil.rmtree(service)
    compile_bytecode(layer)


def build_media(layer: Path) -> None:
    packages = install_packages(Path("layers/media.txt"), layer)
    shutil.rmtree(packages / "Cryptodome" / "SelfTest")
    shutil.rmtree(packages / "share")  # yt-dlp's manual and shell completions.
    compile_bytecode(layer)
    programs = ensure_programs(LAMBDA_PLATFORM)
    shutil.copytree(programs, layer / "bin")
    shutil.copytree(programs.parent / "licenses", layer / "licenses")


def build_code(folder: Path) -> None:
    no_bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree("functions/clipferry", folder / "clipferry", ignore=no_bytecode)
    compile_bytecode(folder, mounted_at="/var/task")


def install_packages(requirements: Path, layer: Path) -> Path:
    """Install wheels where Lambda looks for them. Each one's licence is in its dist-info."""
    packages = layer / "python"
    options = ["--quiet", "--require-hashes", "--link-mode=copy", "--no-compile-bytecode"]
    places = [f"--requirements={requirements}", f"--target={packages}"]
    subprocess.run([os.environ["UV"], "pip", "install", *options, *places, *UV_TARGET], check=True)
    shutil.rmtree(packages / "bin")  # Launchers that name this machine's Python.
    for library in packages.rglob("*.so"):
        elf.strip(library)
    return packages


def compile_bytecode(folder: Path, *, mounted_at: str = "/opt") -> None:
    """Lambda cannot write bytecode there, so without this every cold start compiles anew."""
    # The zip changes each file's time, which would make ordinary bytecode look stale.
    options = ["-q", "-f", "-j0", "--invalidation-mode=unchecked-hash"]
    paths = ["-s", str(folder), "-p", mounted_at, str(folder)]
    subprocess.run([lambda_python(), "-I", "-m", "compileall", *options, *paths], check=True)


def main() -> None:
    builders = {"libraries": build_libraries, "media": build_media, "code": build_code}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layer", choices=builders)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    builders[arguments.layer](arguments.folder.resolve())


if __name__ == "__main__":
    main()
