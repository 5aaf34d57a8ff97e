"""Fails if a handler, or any part of a layer, does not load on Lambda's Python."""

import subprocess
import sys
import tempfile
from pathlib import Path

from clipferry_ops.programs.pins import LAMBDA_PLATFORM, host_platform
from scripts.build_layer import AWS_SERVICES
from scripts.built_template import BUILD_FOLDER, built_functions
from scripts.lambda_python import lambda_python

USE_LIBRARIES = f"""
import aws_lambda_powertools, boto3, httpx, pydantic
assert pydantic.TypeAdapter(int).validate_json("1") == 1
httpx.Client()
session = boto3.Session("unused", "unused", region_name="us-east-1")
for service in {sorted(AWS_SERVICES)}:
    session.client(service)
"""

# yt-dlp carries on quietly without an optional package that fails to load, so ask it for each.
USE_YT_DLP = """
import yt_dlp
from yt_dlp.dependencies import Cryptodome, available_dependencies
from yt_dlp.networking.impersonate import ImpersonateTarget
wanted = {"brotli", "certifi", "curl_cffi", "mutagen", "requests", "websockets", "yt_dlp_ejs"}
assert not (missing := wanted - available_dependencies.keys()), missing
Cryptodome.AES.new(bytes(16), Cryptodome.AES.MODE_CBC, bytes(16)).decrypt(bytes(16))
yt_dlp.YoutubeDL({"impersonate": ImpersonateTarget("chrome")})
"""


def run_python(code: str, *folders: Path) -> None:
    environment = {
        "PYTHONPATH": ":".join(map(str, folders)),
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    # No site-packages, no working folder on the path, and no bytecode left in the build.
    command = [str(lambda_python()), "-S", "-P", "-B", "-c", code]
    subprocess.run(command, env=environment, check=True)


def run_programs(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for command in (
            "ffmpeg -v error -f lavfi -i testsrc=d=1 -f lavfi -i sine=d=1 -c:v libx264 clip.mp4",
            "ffprobe -v error clip.mp4",
            "qjs -e 1",
        ):
            subprocess.run(command.split(), cwd=scratch, env={"PATH": str(folder)}, check=True)


def main() -> None:
    if host_platform() != LAMBDA_PLATFORM:
        print("Did not run the build: its binaries need Linux on x86_64.", file=sys.stderr)
        return
    build = BUILD_FOLDER.resolve()
    run_python(USE_LIBRARIES, build / "LibrariesLayer" / "python")
    run_python(USE_YT_DLP, build / "MediaLayer" / "python")
    run_programs(build / "MediaLayer" / "bin")
    print("The layers run.")
    for function in built_functions(build):  # Also those that only CloudFormation invokes.
        module, _, name = function.handler.rpartition(".")
        layers = [layer / "python" for layer in function.layers]
        run_python(f"from {module} import {name}", function.code, *layers)
        print(f"{function.name} imports.")


if __name__ == "__main__":
    main()
