"""Pins the Python packages: all of them in pyproject.toml, and each layer's with hashes."""

import os
import re
import subprocess
import tempfile
import tomllib
from pathlib import Path

from scripts.lambda_runtime import UV_TARGET

PYPROJECT = Path("pyproject.toml")
PINS = re.compile(r"^constraint-dependencies = \[\n.*?^\]", re.MULTILINE | re.DOTALL)
# A home downloader must run the layer's yt-dlp. So the wheel requires that very version, and the
# stack's settings name it.
TEMPLATE = Path("template.yaml")
YT_DLP_IN_WHEEL = re.compile(r"(yt-dlp\[[\w,-]+\])==[\w.]+")
YT_DLP_IN_TEMPLATE = re.compile(r'("YT_DLP_VERSION": )"[\w.]+"')


def resolve(requirements: list[str], *options: str, pins: str = "", overrides: str = "") -> str:
    # In a scratch folder, where uv does not find the old pins and hold to them.
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "wanted.txt").write_text("\n".join(requirements))
        Path(scratch, "pins.txt").write_text(pins)
        Path(scratch, "overrides.txt").write_text(overrides)
        command = [os.environ["UV"], "pip", "compile", "wanted.txt", "--constraints=pins.txt"]
        command += ["--overrides=overrides.txt", "--quiet", "--no-header", "--no-annotate"]
        command += ["--output-file=out.txt", *options]
        subprocess.run(command, cwd=scratch, check=True)
        return Path(scratch, "out.txt").read_text()


def main() -> None:
    text = PYPROJECT.read_text()
    settings = tomllib.loads(YT_DLP_IN_WHEEL.sub(r"\1", text))
    project, groups = settings["project"], settings["dependency-groups"]
    oldest_python = project["requires-python"].removeprefix(">=")
    everything = project["dependencies"] + [item for group in groups.values() for item in group]
    overrides = "\n".join(settings["tool"]["uv"]["override-dependencies"])
    pins = resolve(
        everything, "--universal", f"--python-version={oldest_python}", overrides=overrides
    )

    for layer in ("libraries", "media"):
        hashed = resolve(groups[f"{layer}-layer"], "--generate-hashes", *UV_TARGET, pins=pins)
        Path("layers", f"{layer}.txt").write_text(f"# Written by `make lock`.\n{hashed}")
    lines = "".join(f'    "{pin}",\n' for pin in pins.splitlines())
    (version,) = re.findall(r"^yt-dlp==(\S+)", pins, re.MULTILINE)
    text = YT_DLP_IN_WHEEL.sub(rf"\1=={version}", text)
    TEMPLATE.write_text(YT_DLP_IN_TEMPLATE.sub(rf'\1"{version}"', TEMPLATE.read_text()))
    PYPROJECT.write_text(PINS.sub(f"constraint-dependencies = [\n{lines}]", text))


if __name__ == "__main__":
    main()
