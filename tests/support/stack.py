"""`clipferry local` as a process, driven through its public interface."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import boto3
import httpx

from clipferry_ops.local.roles import DENIALS_LOG


def wait_until(predicate, seconds=60):
    """For conditions that nothing announces. Returns the predicate's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := predicate()):
        assert time.monotonic() < deadline, "The condition never came true"
        time.sleep(0.05)
    return value


def assert_roles_allowed_every_call(data_dir):
    """Each denial is reported once, so that it fails only the test that caused it."""
    log = data_dir / DENIALS_LOG
    if log.exists() and (denials := log.read_text()):
        log.write_text("")
        raise AssertionError(f"The roles in template.yaml deny these calls:\n{denials}")


class LocalStack:
    def __init__(self, telegram, site, data_dir, **parameters):
        self.telegram, self.data_dir = telegram, data_dir
        settings = {"LeaseSeconds": 6, **parameters}
        self._command = [
            *(str(Path(sys.executable).with_name("clipferry")), "local", "--port=0"),
            f"--data-dir={data_dir}",
            f"--telegram-api={telegram.url}",
            f"--allow-source={site.address}",
            *(f"--set={name}={value}" for name, value in settings.items()),
        ]

    def __enter__(self):
        self._process = subprocess.Popen(
            self._command,
            env=os.environ | {"BOT_TOKEN": self.telegram.token},
            stdout=subprocess.DEVNULL,
        )
        described = self.data_dir / "stack.json"
        try:
            wait_until(lambda: described.exists() or self._process.poll() is not None, 120)
            self.description = json.loads(described.read_text())
        except BaseException:
            self.__exit__()
            raise
        self.resources = self.description["resources"]
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait(30)
        assert_roles_allowed_every_call(self.data_dir)

    def aws(self, service):
        return boto3.client(
            service,
            endpoint_url=self.description["aws_url"],
            region_name=self.description["region"],
            aws_access_key_id="testing",
            aws_secret_access_key="testing",
        )

    def post(self, body, *, secret=None):
        """Calls the webhook as Telegram would. An empty secret is not sent at all."""
        if secret is None:
            secret = self.secret("webhook-secret")
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        content = body if isinstance(body, bytes) else json.dumps(body)
        url = self.description["webhook_url"]
        return httpx.post(url, content=content, headers=headers, trust_env=False).status_code

    def secret(self, name):
        answer = self.aws("ssm").get_parameter(Name=f"/clipferry/local/{name}", WithDecryption=True)
        return answer["Parameter"]["Value"]

    def kill(self, function):
        """kill -9 to every instance of one of this stack's functions."""
        pids = [int(path.name) for path in (self.data_dir / "run" / function).iterdir()]
        assert pids
        for pid in pids:
            os.kill(pid, signal.SIGKILL)

    def log(self, function="*"):
        paths = (self.data_dir / "logs").glob(f"{function}.log")
        return "".join(path.read_text() for path in paths)

    def dead_letters(self, queue):
        """Takes what is in a dead-letter queue."""
        sqs, url = self.aws("sqs"), self.resources[queue]
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
        for message in messages:
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return [message["Body"] for message in messages]
