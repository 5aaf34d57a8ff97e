"""What runs inside an instance: takes one event at a time, and calls the handler with it."""

import json
import os
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

Handler = Callable[[Any, Any], Any]


def serve(handler: Handler, stack: Connection) -> None:
    """Returns when the stack hangs up."""
    # A child that kept the connection open would hide this instance's death from the stack.
    os.register_at_fork(after_in_child=stack.close)
    stack.send_bytes(str(os.getpid()).encode())
    while True:
        try:
            invocation = json.loads(stack.recv_bytes())
        except (EOFError, ConnectionError):
            return
        stack.send_bytes(b"taken")
        stack.send_bytes(_invoke(handler, invocation).encode())


def _invoke(handler: Handler, invocation: dict[str, Any]) -> str:
    deadline = time.monotonic() + invocation["timeout_seconds"]
    context = SimpleNamespace(
        aws_request_id=invocation["request_id"],
        invoked_function_arn=invocation["arn"],
        function_name=os.environ["AWS_LAMBDA_FUNCTION_NAME"],
        function_version=os.environ["AWS_LAMBDA_FUNCTION_VERSION"],
        memory_limit_in_mb=os.environ["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"],
        log_group_name=os.environ["AWS_LAMBDA_LOG_GROUP_NAME"],
        log_stream_name=os.environ["AWS_LAMBDA_LOG_STREAM_NAME"],
        get_remaining_time_in_millis=lambda: max(0, int((deadline - time.monotonic()) * 1000)),
    )
    try:
        return json.dumps({"result": handler(invocation["event"], context)})
    except Exception as error:  # noqa: BLE001 - As on Lambda, the instance outlives an error.
        traceback.print_exc()
        return json.dumps({"error": type(error).__name__})
