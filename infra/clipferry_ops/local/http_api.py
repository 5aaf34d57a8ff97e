"""API Gateway's HTTP API, with payload format 2.0."""

import base64
import json
import time
import uuid
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from clipferry_ops.local.errors import InvocationFailed
from clipferry_ops.local.functions import LocalFunction
from clipferry_ops.local.loopback import HOST, Request, Response

MAX_BODY_BYTES = 6 * 2**20  # The most that Lambda takes in one invocation.

_JSON = {"content-type": "application/json"}
_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/javascript")


def answer(routes: Mapping[str, LocalFunction], request: Request) -> Response:
    """`routes` is keyed as API Gateway's are: `POST /webhook`."""
    path = request.target.partition("?")[0]
    for route in (f"{request.method} {path}", f"ANY {path}"):
        if route in routes:
            try:
                return _response(routes[route].invoke(http_event(route, request)))
            except (InvocationFailed, AttributeError, TypeError, ValueError):
                return Response(500, _JSON, b'{"message":"Internal Server Error"}')
    return Response(404, _JSON, b'{"message":"Not Found"}')


def http_event(route: str, request: Request) -> dict[str, Any]:
    path, _, query = request.target.partition("?")
    event: dict[str, Any] = {
        "version": "2.0",
        "routeKey": route,
        "rawPath": path,
        "rawQueryString": query,
        "headers": dict(request.headers),
        "requestContext": {
            "apiId": "local",
            "domainName": request.headers.get("host", HOST),
            "http": {
                "method": request.method,
                "path": path,
                "protocol": "HTTP/1.1",
                "sourceIp": HOST,
                "userAgent": request.headers.get("user-agent", ""),
            },
            "requestId": str(uuid.uuid4()),
            "routeKey": route,
            "stage": "$default",
            "time": time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime()),
            "timeEpoch": int(time.time() * 1000),
        },
        "isBase64Encoded": False,
    }
    if parameters := parse_qs(query, keep_blank_values=True):
        event["queryStringParameters"] = {name: ",".join(all_) for name, all_ in parameters.items()}
    if not request.body:
        return event
    if request.headers.get("content-type", "").lower().startswith(_TEXT_TYPES):
        return event | {"body": request.body.decode(errors="replace")}
    return event | {"body": base64.b64encode(request.body).decode(), "isBase64Encoded": True}


def _response(result: Any) -> Response:
    if not isinstance(result, dict) or "statusCode" not in result:
        body = result if isinstance(result, str) else json.dumps(result)
        return Response(200, _JSON, body.encode())
    body = result.get("body") or ""
    return Response(
        int(result["statusCode"]),
        dict(result.get("headers") or {}),
        base64.b64decode(body) if result.get("isBase64Encoded") else body.encode(),
    )
