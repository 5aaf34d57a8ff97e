"""`sam local` has an event and an environment for every function."""

import json
from pathlib import Path

import pytest

from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.resources import create_resources
from clipferry_ops.local.sam_env import sam_env_file
from clipferry_ops.template import Template

FUNCTIONS = Template.load().resources("AWS::Serverless::Function")


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    with LocalAws() as aws:
        template = create_resources(Template.load(overrides={"YtDlpUpdates": "off"}), aws)
        with sam_env_file(
            template, aws, "http://127.0.0.1:1", tmp_path_factory.mktemp("d")
        ) as path:
            return json.loads(path.read_text())


def test_every_function_has_an_event():
    events = (Path(__file__).parents[2] / "events").glob("*.json")

    assert {f"{path.stem.title()}Function" for path in events} == FUNCTIONS.keys()


def test_every_function_has_an_environment_even_if_the_stack_does_not_run_it(environments):
    assert environments.keys() == FUNCTIONS.keys()
    assert environments["DownloaderFunction"]["YT_DLP_UPDATES"] == "off"
    assert environments["SchedulerFunction"]["WEBHOOK_URL"] == "http://localhost:1/webhook"


def test_the_template_declares_every_variable_since_sam_drops_the_others(environments):
    for name, function in FUNCTIONS.items():
        assert environments[name].keys() <= function["Environment"]["Variables"].keys()
