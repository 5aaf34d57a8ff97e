import re
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from clipferry_ops.programs.pins import LOCK_FILE, SPECS, locked_packages
from scripts.build_layer import AWS_SERVICES
from scripts.lambda_runtime import PYTHON_VERSION

ROOT = Path(__file__).parents[2]
LAYER_PINS = [ROOT / "layers/libraries.txt", ROOT / "layers/media.txt"]
PIN = re.compile(r"^([\w.-]+)==(\S+)", re.MULTILINE)


@pytest.mark.parametrize("layer", LAYER_PINS, ids=lambda path: path.stem)
def test_a_layer_ships_the_versions_that_are_tested(layer):
    shipped = dict(PIN.findall(layer.read_text()))

    assert shipped
    assert shipped == {name: metadata.version(name) for name in shipped}, "run `make lock`"


def test_every_direct_dependency_is_pinned():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    groups = [settings["project"]["dependencies"], *settings["dependency-groups"].values()]
    wanted = {re.match(r"[\w.-]+", item)[0] for group in groups for item in group}
    pinned = dict(PIN.findall("\n".join(settings["tool"]["uv"]["constraint-dependencies"])))

    assert wanted - pinned.keys() == set(), "run `make lock`"


@pytest.mark.parametrize("spec", SPECS)
def test_the_locked_programs_are_the_pinned_versions(spec):
    name, version = PIN.match(spec.replace(" ==", "==")).groups()

    assert any(package.label.startswith(f"{name}-{version}-") for package in locked_packages())


@pytest.mark.parametrize("lock", [*LAYER_PINS, LOCK_FILE], ids=lambda path: path.name)
def test_a_lock_file_ties_nobody_to_one_package_index(lock):
    assert "://" not in lock.read_text()


def test_layers_are_built_for_the_runtime_in_the_template():
    runtimes = re.findall(r"\bpython(3\.\d+)", (ROOT / "template.yaml").read_text())

    assert set(runtimes) == {PYTHON_VERSION}


def test_the_layer_keeps_every_aws_service_that_the_functions_call():
    source = "".join(path.read_text() for path in (ROOT / "functions").rglob("*.py"))
    called = set(re.findall(r'new_client\(\s*"([\w-]+)"', source))

    assert called
    assert called <= AWS_SERVICES
