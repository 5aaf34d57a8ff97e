"""Installs the version of Python that Lambda runs, from conda-forge."""

from functools import partial
from pathlib import Path

from clipferry_ops.programs.conda import install_solved
from clipferry_ops.programs.folders import fill_once, tools_folder
from scripts.lambda_runtime import PYTHON_VERSION


def lambda_python() -> Path:
    """Return an interpreter of Lambda's version for this host: no other can write its bytecode."""
    prefix = tools_folder() / f"python-{PYTHON_VERSION}"
    # The build string rules out the free-threaded variant.
    fill_once(prefix, partial(install_solved, [f"python {PYTHON_VERSION}.* *_cp313"]))
    return prefix / "bin" / "python"
