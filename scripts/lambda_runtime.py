"""The Python that Lambda runs, as the build needs to know it."""

from functools import partial
from pathlib import Path

from clipferry_ops.programs.conda import install_solved
from clipferry_ops.programs.folders import fill_once, tools_folder

PYTHON_VERSION = "3.13"
# Makes uv choose wheels for Amazon Linux 2023, whatever the host is.
UV_TARGET = (
    f"--python-version={PYTHON_VERSION}",
    "--python-platform=x86_64-manylinux_2_34",
    "--only-binary=:all:",
)


def lambda_python() -> Path:
    """Return an interpreter of Lambda's version for this host: no other can write its bytecode."""
    prefix = tools_folder() / f"python-{PYTHON_VERSION}"
    # The build string rules out the free-threaded variant.
    fill_once(prefix, partial(install_solved, [f"python {PYTHON_VERSION}.* *_cp313"]))
    return prefix / "bin" / "python"
