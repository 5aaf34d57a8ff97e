"""What holds for the whole command line."""

import os
from importlib.metadata import version

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from clipferry_ops.cli import app
from clipferry_ops.local.loopback import LoopbackServer, Response


def run(*arguments, **environment):
    return CliRunner().invoke(
        app, arguments, env=environment, prog_name="clipferry", catch_exceptions=False
    )


def test_it_tells_its_version():
    assert run("--version").output == f"clipferry {version('clipferry')}\n"


@pytest.mark.parametrize("command", ["", "doctor", "site", "site set", "admin allow"])
def test_help_has_a_short_option_and_shows_flags_without_a_value(command):
    result = run(*command.split(), "-h")

    assert (result.exit_code, "Usage: clipferry" in result.output) == (0, True)
    assert "bool" not in result.output


def test_every_command_is_listed_under_a_purpose():
    assert all(it.rich_help_panel for it in get_command(app).commands.values())
    assert "Commands" not in run("--help").output.split("─")


def test_a_shell_can_complete_commands():
    typed = {"COMP_WORDS": "clipferry cache re", "COMP_CWORD": "2"}

    assert run(_CLIPFERRY_COMPLETE="complete_bash", **typed).output == "remove\n"


@pytest.mark.parametrize("command", ["status", "doctor", "home revoke --all"])
@pytest.mark.parametrize(
    "setting", ["credential_process = /none", "credential_process = echo", "endpoint_url = x", ""]
)
def test_bad_aws_settings_get_a_sentence_and_no_traceback(command, setting, tmp_path, monkeypatch):
    """With no bad setting, the answer is a page such as a captive portal gives."""
    for name in [it for it in os.environ if it.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with LoopbackServer(lambda _: Response(200, body=b"<html"), max_body_bytes=2**20) as portal:
        lines = {"region": "us-east-1", "endpoint_url": portal.url}
        if not setting.startswith("credential"):
            lines |= {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
        lines |= dict([setting.split(" = ")] if setting else [])
        config = tmp_path / "config"
        config.write_text("[default]\n" + "".join(f"{k} = {v}\n" for k, v in lines.items()))

        result = run(
            *command.split(),
            AWS_CONFIG_FILE=str(config),
            AWS_SHARED_CREDENTIALS_FILE=os.devnull,
            AWS_EC2_METADATA_DISABLED="true",
        )

    assert result.exit_code in (1, 3)
    assert ("AWS settings cannot be used" if setting else "not from AWS") in result.output
