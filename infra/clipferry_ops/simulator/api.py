"""The Bot API's HTTP face: takes a call through the token check, the faults and its method."""

import json
import socket
from contextlib import suppress
from pathlib import Path
from wsgiref.types import WSGIApplication

from werkzeug import Request, Response
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from clipferry_ops.simulator.bodies import discard_rest, read_body
from clipferry_ops.simulator.calls import Call, Json, Refusal
from clipferry_ops.simulator.faults import Failure, Hold, LostReply
from clipferry_ops.simulator.methods import METHODS
from clipferry_ops.simulator.state import World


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
            if not is_abandoned:
                call.answer = refusal.to_json() if refusal else _answer(world, call)
            call.time = world.clock()
            world.calls.append(call)
            world.changed.notify_all()
        if not call.ok:
            for upload in call.uploads.values():
                upload.path.unlink(missing_ok=True)
        if call.answer is None or (call.ok and world.faults.take(LostReply, call)):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            return Response()
        status = call.answer.get("error_code", 200)
        return Response(json.dumps(call.answer), status, mimetype="application/json")

    return app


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
    if hold := world.faults.take(Hold, call):
        hold.block()
    if _has_hung_up(request.environ["werkzeug.socket"]):
        raise ClientDisconnected
    if token != world.token or world.token_is_revoked:
        return Refusal(401)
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
