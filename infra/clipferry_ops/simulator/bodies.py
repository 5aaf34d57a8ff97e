"""Reads a request's body into a call. Uploads go straight to files."""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from werkzeug import Request
from werkzeug.sansio import multipart

from clipferry_ops.simulator.calls import Call, Refusal, Upload
from clipferry_ops.simulator.faults import UploadHold
from clipferry_ops.simulator.state import World

_CHUNK_BYTES = 256 * 1024
_MAX_FIELD_BYTES = 1_000_000
# A form has no types. These fields stay text even if they look like JSON, as the caption "1" does.
_TEXT_FIELDS = {
    "callback_query_id",
    "caption",
    "description",
    "guest_query_id",
    "inline_message_id",
    "inline_query_id",
    "next_offset",
    "performer",
    "secret_token",
    "short_description",
    "text",
    "title",
}


def read_body(request: Request, call: Call, world: World, folder: Path) -> None:
    call.params |= {name: _typed(name, value) for name, value in request.args.items()}
    try:
        if request.mimetype == "multipart/form-data":
            _read_multipart(request, call, world, folder)
            return
        request.max_content_length = _MAX_FIELD_BYTES
        if request.is_json:
            call.params |= json.loads(request.get_data() or "{}")
        else:
            call.params |= {name: _typed(name, value) for name, value in request.form.items()}
    except (TypeError, ValueError):
        raise Refusal(400, "can't parse the request's body") from None


def _read_multipart(request: Request, call: Call, world: World, folder: Path) -> None:
    # Part by part, not with `request.files`: a hold must know the chat while the file still flows.
    events = _events(request)
    for part in events:
        if isinstance(part, multipart.File):
            if not call.uploads and (hold := world.faults.take(UploadHold, call)):
                hold.block()
            upload = call.uploads[part.name] = Upload(part.filename, folder / uuid.uuid4().hex)
            with upload.path.open("wb") as file:
                file.writelines(_content(events, world.max_upload_bytes))
        elif isinstance(part, multipart.Field):
            value = b"".join(_content(events, _MAX_FIELD_BYTES)).decode()
            call.params[part.name] = _typed(part.name, value)


def _events(request: Request) -> Iterator[multipart.Event]:
    decoder = multipart.MultipartDecoder(request.mimetype_params.get("boundary", "").encode())
    while not isinstance(event := decoder.next_event(), multipart.Epilogue):
        if isinstance(event, multipart.NeedData):
            decoder.receive_data(request.stream.read(_CHUNK_BYTES) or None)
        else:
            yield event


def _content(events: Iterator[multipart.Event], limit_bytes: int) -> Iterator[bytes]:
    size_bytes = 0
    for event in events:
        assert isinstance(event, multipart.Data)
        size_bytes += len(event.data)
        if size_bytes > limit_bytes:
            raise Refusal(413)
        yield event.data
        if not event.more_data:
            return


def discard_rest(request: Request) -> None:
    """A client that is still sending would see a broken connection in place of our answer."""
    while request.stream.read(_CHUNK_BYTES):
        pass


def _typed(name: str, value: str) -> Any:
    if name not in _TEXT_FIELDS:
        with suppress(ValueError):
            return json.loads(value)
    return value
