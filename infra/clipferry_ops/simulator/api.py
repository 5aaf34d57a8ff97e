"""The Bot API's HTTP face: takes a call through the token check, the faults and its method."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from wsgiref.types import WSGIApplication

from werkzeug import Request, Response
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from clipferry_ops.simulator.bodies import discard_rest, read_body
from clipferry_ops.simulator.calls import Call, Json, Refusal
from clipferry_ops.simulator.faults import Failure, Hold, LostReply
from clipferry_ops.simulator.methods import METHODS
from clipferry_ops.simulator.state import World

# The Bot API server answers these without asking Telegram.
_FROM_MEMORY = {"getMe", "getUpdates", "getWebhookInfo"}


def bot_api(world: World, folder: Path) -> WSGIApplication:
    @Request.application
    def app(request: Request) -> Response:
        connection: socket.socket = request.environ["werkzeug.socket"]
        token, _, method = request.path.removeprefix("/bot").partition("/")
        call = Call(method)
        try:
            refusal = _receive(request, call, token, world, folder)
            is_abandoned = False
        except (ClientDisconnected, OSError):
            refusal, is_abandoned = None, True
        # One step with its entry in the log, so that whoever sees the effect also sees the call.
        with world.changed:
            if refusal or is_abandoned:
                _end(world, call, refusal.to_json() if refusal else None)
            elif world.stuck_calls is None or call.method in _FROM_MEMORY:
                _end(world, call, _answer(world, call))
            else:
                world.stuck_calls.append(call)
        if call.answer is None or (call.ok and world.faults.take(LostReply, call)):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            return Response()
        status = call.answer.get("error_code", 200)
        return Response(json.dumps(call.answer), status, mimetype="application/json")

    return app


@contextmanager
def outage(world: World) -> Iterator[None]:
    stuck: list[Call] = []
    with world.changed:
        world.stuck_calls = stuck
    try:
        yield
    finally:
        with world.changed:
            world.stuck_calls = None
            for call in stuck:
                _end(world, call, _answer(world, call))


def _end(world: World, call: Call, answer: Json | None) -> None:
    call.answer, call.time = answer, world.clock()
    world.calls.append(call)
    world.changed.notify_all()
    if not call.ok:
        for upload in call.uploads.values():
            upload.path.unlink(missing_ok=True)


def _receive(
    request: Request, call: Call, token: str, world: World, folder: Path
) -> Refusal | None:
    """Read the call, and say why it must go no further, if it must not."""
    try:
        read_body(request, call, world, folder)
    except RequestEntityTooLarge:
        return Refusal(413)
    except Refusal as refusal:
        discard_rest(request)
        return refusal
    # Loopback's buffers can hold the whole of an upload that a real network would have cut short.
    if call.uploads and _has_hung_up(request.environ["werkzeug.socket"]):
        raise ClientDisconnected
    if hold := world.faults.take(Hold, call):
        hold.block()
    if token != world.token or world.token_is_revoked:
        return Refusal(401)
    if world.is_logged_out:
        return Refusal.logged_out()
    if call.method not in METHODS:
        return Refusal(404)
    failure = world.faults.take(Failure, call)
    return failure.refusal if failure else None


def _answer(world: World, call: Call) -> Json:
    try:
        return {"ok": True, "result": METHODS[call.method](world, call)}
    except Refusal as refusal:
        return refusal.to_json()


def _has_hung_up(connection: socket.socket) -> bool:
    try:
        return connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
