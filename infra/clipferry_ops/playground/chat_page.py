"""The chat page's server: its files, and a small JSON view of one simulated chat."""

import hashlib
import json
from contextlib import suppress

from flask import Flask, Response, abort, request, send_file

from clipferry_ops.playground.origins import refuse_foreign_requests
from clipferry_ops.playground.sample_site import SAMPLES
from clipferry_ops.simulator import Chat, Message, Refusal
from clipferry_ops.simulator.calls import Json
from clipferry_ops.simulator.files import File
from clipferry_ops.simulator.methods.content import MAX_TEXT_UNITS, text_fields

MAX_REQUEST_BYTES = 64 * 1024
POLL_SECONDS = 25
# By kind, never by the file's own name: a document may be HTML, and must not run as our page.
_PLAYABLE_TYPES = {"video": "video/mp4", "animation": "video/mp4", "audio": "audio/mpeg"}


def chat_page(chat: Chat, *, site_url: str) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.before_request(refuse_foreign_requests)
    app.after_request(_lock_down)

    @app.get("/")
    def index() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/samples")
    def samples() -> list[Json]:
        return [
            {"label": sample.label, "hint": sample.hint, "url": site_url + sample.path}
            for sample in SAMPLES
        ]

    @app.get("/api/messages")
    def messages() -> Json:
        """A long poll: answers once the chat differs from the version that the page has seen."""
        seen = request.args.get("seen")
        with suppress(TimeoutError):
            chat.wait_for(lambda: _chat_view(chat)["version"] != seen, POLL_SECONDS)
        return _chat_view(chat)

    @app.post("/api/messages")
    def send() -> tuple[Json, int]:
        body = request.get_json()
        try:
            text = text_fields({"text": body.get("text") if isinstance(body, dict) else None})
        except Refusal:
            return {"error": f"A message holds 1 to {MAX_TEXT_UNITS:,} characters."}, 400
        return {"id": chat.send(text["text"]).id}, 201

    @app.get("/files/<unique_id>")
    def file(unique_id: str) -> Response:
        file = _file(chat, unique_id)
        return send_file(
            file.path,
            mimetype=_PLAYABLE_TYPES.get(file.kind, "application/octet-stream"),
            as_attachment=file.kind not in _PLAYABLE_TYPES,
            download_name=file.details.get("file_name"),
        )

    @app.get("/files/<unique_id>/thumbnail")
    def thumbnail(unique_id: str) -> Response:
        return send_file(_file(chat, unique_id).thumbnail_path or abort(404), "image/jpeg")

    return app


def _file(chat: Chat, unique_id: str) -> File:
    files = (message.file for message in chat.messages() if message.file)
    found = (file for file in files if file.details["file_unique_id"] == unique_id)
    return next(found, None) or abort(404)


def _chat_view(chat: Chat) -> Json:
    messages = [_message_view(message) for message in chat.messages()]
    version = hashlib.sha256(json.dumps(messages).encode()).hexdigest()
    return {"version": version, "messages": messages}


def _message_view(message: Message) -> Json:
    return {
        "id": message.id,
        "fromBot": message.from_bot,
        "date": message.payload["date"],
        "text": message.text,
        "entities": message.entities,
        "quote": message.payload.get("reply_to_message", {}).get("text"),
        "reaction": message.reaction,
        "file": _file_view(message.file) if message.file else None,
    }


def _file_view(file: File) -> Json:
    url = f"/files/{file.details['file_unique_id']}"
    return {
        "kind": file.kind,
        "url": url,
        "thumbnailUrl": f"{url}/thumbnail" if file.thumbnail_path else None,
        "name": file.details.get("file_name"),
        "width": file.details.get("width"),
        "height": file.details.get("height"),
    }


def _lock_down(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
