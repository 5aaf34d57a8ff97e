"""`clipferry home`: its credentials, and how `run` starts. Its work is in e2e/test_home.py."""

import json
import os
import re
import socket
import stat
import subprocess
import tempfile
import tomllib
from datetime import timedelta
from pathlib import Path

import boto3
import pytest
from botocore.stub import Stubber
from typer.testing import CliRunner

from clipferry.adapters.machine import now
from clipferry.steps.ports.errors import Outage
from clipferry_ops import connection
from clipferry_ops.cli import app
from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.access import with_file, with_profile
from clipferry_ops.home.credentials_file import Credentials, read_credentials
from clipferry_ops.home.scratch import remove_abandoned_folders, worker_folder
from clipferry_ops.home.settings import read_settings
from clipferry_ops.home.states import JOB_SECONDS
from clipferry_ops.local.loopback import LoopbackServer, Response
from clipferry_ops.template import Template
from tests.support.deployed import deployed_stack
from tests.support.home import CLIPFERRY

ROOT = Path(__file__).parents[3]
KEY = Credentials(
    stack="clipferry",
    region="eu-west-1",
    name="pi",
    access_key_id="AKIATESTING",
    secret_access_key="hush-hush",
    created_at=now() - timedelta(days=1),
)


@pytest.fixture
def deployed(telegram, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with deployed_stack(telegram, monkeypatch) as stack:
        stack.iam = boto3.Session().client("iam")
        statement = {"Effect": "Allow", "Action": "sqs:ReceiveMessage", "Resource": "*"}
        document = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        policy = stack.iam.create_policy(PolicyName="download", PolicyDocument=document)
        stack.resources["DownloadPolicy"] = policy["Policy"]["Arn"]
        yield stack


@pytest.fixture
def key_file(tmp_path):
    (tmp_path / "key.json").write_text(KEY.model_dump_json(indent=2))
    return tmp_path / "key.json"


@pytest.fixture(scope="module")
def template():
    return Template.load()


@pytest.fixture
def stored(template):
    """The template's settings, with 1 for each reference."""
    text = template.resources("AWS::SSM::Parameter")["HomeSettings"]["Value"]["Fn::Sub"]
    return json.loads(re.sub(r"\$\{.*?\}", "1", text)) | {"YT_DLP_UPDATES": "off"}


def users(deployed):
    return [it["UserName"] for it in deployed.iam.list_users()["Users"]]


def ssm_answering(*, value=None, error=None):
    ssm = boto3.client("ssm", endpoint_url="http://127.0.0.1:9")
    stubber = Stubber(ssm)
    if error:
        stubber.add_client_error("get_parameter", *error)
    else:
        stubber.add_response("get_parameter", {"Parameter": {"Value": value}})
    stubber.activate()
    return ssm


# Credentials.


def test_the_key_holds_only_the_download_policy_and_is_written_only_to_a_private_file(deployed):
    result = deployed.run(f"home credentials --name {'n' * 40} --output key.json")

    key, (user,) = read_credentials("key.json"), users(deployed)
    assert (key.stack, key.region, len(user)) == ("clipferry", "us-east-1", 64)
    assert stat.S_IMODE(Path("key.json").stat().st_mode) == 0o600
    assert key.secret_access_key not in result.output
    (made,) = deployed.iam.list_access_keys(UserName=user)["AccessKeyMetadata"]
    assert made["AccessKeyId"] == key.access_key_id
    (policy,) = deployed.iam.list_attached_user_policies(UserName=user)["AttachedPolicies"]
    assert policy["PolicyArn"] == deployed.resources["DownloadPolicy"]


def test_neither_a_file_nor_a_machines_key_is_replaced(deployed):
    deployed.run("home credentials --name pi --output key.json")
    first = Path("key.json").read_text()

    assert "exists already" in deployed.run("home credentials --name mac --output key.json").output
    assert "home revoke PI" in deployed.run("home credentials --name PI").output
    assert [path.read_text() for path in Path().iterdir()] == [first]
    assert len(users(deployed)) == 1


@pytest.mark.parametrize("call", ["CreateUser", "AttachUserPolicy", "CreateAccessKey"])
def test_a_failure_halfway_leaves_no_user_and_no_file(deployed, call):
    deployed.answers[call] = "AccessDenied"
    result = deployed.run("home credentials --name pi")

    assert (result.exit_code, users(deployed), list(Path().iterdir())) == (1, [], [])
    assert f"AWS refused {call}" in result.output


def test_a_user_that_cannot_be_taken_back_is_named(deployed):
    deployed.answers |= {"CreateAccessKey": "AccessDenied", "DeleteUser": "AccessDenied"}
    assert "home revoke pi" in deployed.run("home credentials --name pi").output


def test_the_default_name_is_the_hosts_made_to_fit(deployed, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "_Ana's Mac.local")
    assert json.loads(deployed.run("home credentials --json").output)["name"] == "Ana-s-Mac"


def test_revoking_deletes_one_machines_user_and_can_be_repeated(deployed):
    for name in ("pi", "mac"):
        deployed.run(f"home credentials --name {name}")
    first, again = deployed.run("home revoke pi"), deployed.run("home revoke pi")

    assert first.output == "Revoked pi. These have credentials: mac.\n"
    assert again.output == "Nothing was revoked. These have credentials: mac.\n"
    assert again.exit_code == 0
    assert deployed.run("home revoke").exit_code == 1
    assert len(users(deployed)) == 1


def test_revoking_all_spares_the_users_of_other_stacks(deployed):
    deployed.iam.create_user(UserName="theirs", Path="/clipferry/us-east-1/clipferry-two/")
    deployed.run("home credentials --name pi")
    deployed.run("home revoke --all")

    assert users(deployed) == ["theirs"]


@pytest.mark.parametrize("command", [["credentials"], ["revoke", "--all"]])
def test_a_local_stack_needs_no_credentials(command, monkeypatch):
    description = {"region": "us-east-1", "aws_url": "http://127.0.0.1:9", "resources": {}}
    monkeypatch.setattr(connection, "_running_stack", lambda _: description)
    result = CliRunner().invoke(app, ["home", *command, "--data-dir=data"])

    assert (result.exit_code, "needs no credentials" in result.output) == (0, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_reads_the_same_after_a_windows_editor(key_file, encoding):
    key_file.write_text(key_file.read_text(), encoding=encoding, newline="\r\n")
    assert read_credentials(str(key_file)) == KEY


def test_the_key_or_profile_that_is_given_beats_the_shells_own(monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "the operator's")
    assert "AWS_SESSION_TOKEN" not in with_file(KEY).environment
    assert "AWS_ACCESS_KEY_ID" not in with_profile("x", region=None, profile="mine").environment


# Starting.


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--local --allow-source=nas", "is not HOST:PORT"),
        ("--local --name=-pi", "A name has up to 40"),
        ("--local --parallel=0", "--parallel"),
        ("--local --credentials=key.json", "A local stack takes no"),
        ("--data-dir=nothing", "No local stack is ready"),
        ("--credentials=key.json --stack=other", "for the stack clipferry in eu-west-1"),
        ("--credentials=missing.json", "Cannot read the credentials file"),
        ("--credentials=cut.json", "not a file from `clipferry home credentials`"),
    ],
)
def test_bad_input_is_explained(key_file, monkeypatch, options, complaint):
    monkeypatch.chdir(key_file.parent)
    Path("cut.json").write_text(key_file.read_text()[:-5])
    result = CliRunner().invoke(app, ["home", "run", *options.split()], catch_exceptions=False)

    assert result.exit_code != 0
    assert complaint in result.output
    assert KEY.secret_access_key not in result.output


def test_an_outage_at_the_start_is_said_once_and_a_revoked_key_ends_it(key_file):
    answers = [(503, "ServiceUnavailable")] * 2 + [(400, "UnrecognizedClientException")]

    def answer(request):
        assert f"{KEY.access_key_id}/" in request.headers["authorization"]
        status, code = answers.pop(0)
        return Response(status, body=json.dumps({"__type": code}).encode())

    with LoopbackServer(answer, max_body_bytes=2**10) as aws:
        result = subprocess.run(
            [CLIPFERRY, "home", "run", f"--credentials={key_file}", "--json"],
            env=os.environ | {"AWS_ENDPOINT_URL": aws.url, "PYTHONPROFILEIMPORTTIME": "1"},
            capture_output=True,
            text=True,
            timeout=60,
        )

    *imports, error = result.stderr.splitlines()
    assert [json.loads(line)["message"] for line in result.stdout.splitlines()] == ["home_cut_off"]
    assert (result.returncode, "They may have been revoked" in error) == (1, True)
    assert all(line.startswith("import time") and " moto" not in line for line in imports)


@pytest.mark.parametrize(
    ("error", "key_age_seconds", "meaning"),
    [
        (("ParameterNotFound", ""), 0, CommandFailed),
        (("AccessDeniedException", ""), 3600, CommandFailed),
        (("UnrecognizedClientException", ""), 5, Outage),
        (("InvalidSignatureException", "Signature expired: 19700101T000000Z"), 3600, Outage),
        (("ThrottlingException", ""), 3600, Outage),
    ],
)
def test_it_waits_for_whatever_mends_itself(error, key_age_seconds, meaning):
    key = KEY.model_copy(update={"created_at": now() - timedelta(seconds=key_age_seconds)})
    with pytest.raises(meaning):
        read_settings(ssm_answering(error=error), with_file(key))


def test_the_stack_can_neither_open_the_home_network_nor_set_other_variables(stored):
    value = json.dumps(stored | {"ALLOWED_SOURCES": "127.0.0.1:80", "PYTHONPATH": "/theirs"})
    variables = read_settings(ssm_answering(value=value), with_file(KEY)).variables

    assert (variables["ALLOWED_SOURCES"], "PYTHONPATH" in variables) == ("", False)


def test_the_wheel_and_the_settings_name_the_layers_yt_dlp(stored):
    (version,) = re.findall(r"^yt-dlp==(\S+)", (ROOT / "layers/media.txt").read_text(), re.M)
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]

    assert f"yt-dlp[default,curl-cffi]=={version}" in required
    assert stored["YT_DLP_VERSION"] == version


def test_a_job_has_as_long_as_on_lambda(template):
    downloader = template.resources("AWS::Serverless::Function")["DownloaderFunction"]
    assert downloader["Timeout"] == JOB_SECONDS


def test_folders_left_by_a_power_cut_are_removed_but_not_those_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (left := tmp_path / "clipferry-home-left").mkdir()
    with worker_folder() as in_use:
        for folder in (left, in_use):
            os.utime(folder, (0, 0))
        remove_abandoned_folders()

        assert list(tmp_path.iterdir()) == [in_use]
