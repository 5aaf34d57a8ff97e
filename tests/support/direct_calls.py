"""Hands a client's calls straight to the local AWS in this process, without the HTTP between."""

from types import SimpleNamespace

from botocore.awsrequest import AWSResponse

from clipferry_ops.local.loopback import Request


def call_directly(client, aws):
    """botocore still checks, signs and parses each call, and the same moto answers it."""

    def send(request, **_):
        headers = {
            name.lower(): value.decode() if isinstance(value, bytes) else value
            for name, value in request.headers.items()
        }
        answer = aws._answer(Request(request.method, "/", headers, request.body))
        body = SimpleNamespace(stream=lambda: [answer.body])
        return AWSResponse(request.url, answer.status, answer.headers, body)

    client.meta.events.register("before-send", send)
    return client
