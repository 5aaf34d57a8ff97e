"""The operator's commands, on the table, the bucket and the parameters of a Pipeline."""

import fcntl
import json
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from io import StringIO
from unittest.mock import patch

from typer.testing import CliRunner

from clipferry.adapters.aws.site_rules import parameters_in
from clipferry.steps.downloader.dry_run import DryRun, try_link
from clipferry_ops.cli import app
from clipferry_ops.connection import Connection
from clipferry_ops.template import as_text


class Operator:
    def __init__(self, bot, folder):
        self.bot, self.folder, backend = bot, folder, bot.backend
        self.resources = {"Table": backend.table, "Bucket": backend.bucket}
        self.parameters = {name: as_text(it) for name, it in backend.template.parameters.items()}
        self.parameters["Access"] = "open"  # As the Pipeline is deployed.
        self.webhook_url = ""

    def run(self, *arguments, stdin=None, exits=0):
        aws = self.bot.backend.aws
        stack = {"aws_url": aws.url, "region": aws.region, "webhook_url": self.webhook_url}
        stack |= {"resources": self.resources, "parameters": self.parameters}
        (self.folder / "stack.json").write_text(json.dumps(stack))
        arguments = [*map(str, arguments), "--data-dir", str(self.folder)]
        result = CliRunner().invoke(app, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    def data(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def remove_rules(self):
        ssm = self.bot.backend.aws.client("ssm")
        for it in list(parameters_in(ssm, "/clipferry/local/sites", recursive=True)):
            ssm.delete_parameter(Name=it["Name"])

    def invoke(self, _function, event):
        """In place of Lambda. A function's metrics are not the command's output."""
        deadline = self.bot.now() + timedelta(minutes=1)
        with redirect_stdout(StringIO()):
            result = try_link(self.bot.downloader, DryRun.model_validate_json(event), deadline)
        return result.model_dump_json()


@contextmanager
def operator_of(bot, folder):
    operator = Operator(bot, folder)
    with (
        (folder / "stack.lock").open("w") as lock,
        patch.object(Connection, "invoke", operator.invoke),
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield operator
        finally:
            operator.remove_rules()


def store_as_format_1(bot):
    """That release gave media no video id."""

    def without_ids(fields):
        return {name: value for name, value in fields.items() if name != "video_id"}

    for item in bot.backend.items():
        item["body"]["S"] = json.dumps(json.loads(item["body"]["S"], object_hook=without_ids))
        bot.backend.aws.client("dynamodb").put_item(TableName=bot.backend.table, Item=item)
