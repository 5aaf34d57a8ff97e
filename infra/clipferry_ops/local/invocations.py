"""Lambda's Invoke call, so that boto3 reaches a local function as it does a deployed one."""

import json
import re
from collections.abc import Mapping

from clipferry_ops.local.errors import InvocationFailed
from clipferry_ops.local.functions import LocalFunction
from clipferry_ops.local.loopback import Request, Response

PATH = "/2015-03-31/functions"

_TARGET = re.compile(rf"{PATH}/(\w+)/invocations")


def answer(functions: Mapping[str, LocalFunction], request: Request) -> Response:
    """A function's name is its logical id. The caller always waits for the result."""
    if "origin" in request.headers:
        return _refusal(403, "AccessDeniedException", "A web page may not invoke a function.")
    target = _TARGET.fullmatch(request.target)
    if request.method != "POST" or target is None or target[1] not in functions:
        return _refusal(404, "ResourceNotFoundException", f"Functions: {', '.join(functions)}.")
    try:
        event = json.loads(request.body or "{}")
    except ValueError:
        return _refusal(400, "InvalidRequestContentException", "The event is not JSON.")
    try:
        return Response(200, body=json.dumps(functions[target[1]].invoke(event)).encode())
    except InvocationFailed as failure:
        body = json.dumps({"errorMessage": str(failure)}).encode()
        return Response(200, {"x-amz-function-error": "Unhandled"}, body)


def _refusal(status: int, code: str, message: str) -> Response:
    return Response(status, {"x-amzn-errortype": code}, json.dumps({"message": message}).encode())
