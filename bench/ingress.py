"""Ingress's cold start, beside the least that any function on boto3 pays.

Half of the difference is the import of pydantic, and most of the rest is our own modules.
"""

import json
import subprocess
import sys
from compileall import compile_dir
from pathlib import Path

import clipferry
from bench.report import Options, Section, percentile, spread, verdict
from bench.rig import running_rig

_TIMED = "import time; started = time.perf_counter()\n{}\nprint(time.perf_counter() - started)"
_BARE = "import boto3; boto3.client('sqs')"
_COLD = """
from clipferry.handlers.ingress import handler
assert handler({event}, None)["statusCode"] == 200
"""


def run(options: Options) -> Section:
    cold, bare = [], []
    compile_dir(Path(clipferry.__file__).parent, quiet=1)
    with running_rig(options.folder) as rig:
        stack, calls = rig.stack, rig.ask_for_help().aws_calls
        environment = {
            "AWS_ACCESS_KEY_ID": "bench",
            "AWS_SECRET_ACCESS_KEY": "bench",
            "AWS_DEFAULT_REGION": stack.description["region"],
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": stack.description["aws_url"],
            "PYDANTIC_DISABLE_PLUGINS": "__all__",
            "STACK_NAME": "local",
            "TABLE_NAME": stack.resources["Table"],
            "UPDATES_QUEUE_URL": stack.resources["UpdatesQueue"],
            "WEBHOOK_SECRET_NAME": "/clipferry/local/webhook-secret",
        }
        headers = {"x-telegram-bot-api-secret-token": stack.secret("webhook-secret")}
        message = {"message_id": 1, "chat": {"id": 1, "type": "private"}, "text": "hello"}
        # Always the same update, which SQS drops, so that no worker takes the processor.
        event = {"headers": headers, "body": json.dumps({"update_id": 1, "message": message})}
        for _ in range(options.rounds):
            cold.append(_seconds(_COLD.format(event=event), environment))
            bare.append(_seconds(_BARE, environment))

    ratio = percentile(cold, 50) / percentile(bare, 50)
    warm_calls = sum(count for (function, _), count in calls.items() if "Ingress" in function)
    return Section(
        "Ingress, in a new process",
        ("work", "p50", "p95", "p99"),
        [("import it, and answer an update", *spread(cold)), (_BARE, *spread(bare))],
        verdict(f"At most 1.5 times ({ratio:.2f})", ratio <= 1.5)
        + "\n"
        + verdict(f"One AWS call when warm ({warm_calls})", warm_calls == 1),
    )


def _seconds(code: str, environment: dict[str, str]) -> float:
    command = [sys.executable, "-c", _TIMED.format(code)]
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return float(done.stdout.splitlines()[-1])
