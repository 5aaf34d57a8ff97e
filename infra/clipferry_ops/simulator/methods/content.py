"""Turns a call's text, media and keyboard into the fields of a message."""

from clipferry_ops.simulator.calls import (
    Call,
    Json,
    Refusal,
    Upload,
    objects,
    optional,
    required,
    without_empty,
)
from clipferry_ops.simulator.files import File
from clipferry_ops.simulator.markup import parse_html
from clipferry_ops.simulator.state import MEDIA_KINDS, World
from clipferry_ops.simulator.text import (
    check_entities,
    is_linkable,
    utf16_length,
    well_nested,
    with_found_entities,
)

MAX_TEXT_UNITS = 4096
MAX_CAPTION_UNITS = 1024
MAX_CALLBACK_DATA_BYTES = 64
MAX_PLACEHOLDER_CHARACTERS = 64


def text_fields(source: Json, name: str = "text") -> Json:
    text, entities = _formatted(source, name, "entities")
    if not text.strip():
        raise Refusal(400, "message text is empty")
    if utf16_length(text) > MAX_TEXT_UNITS:
        raise Refusal(400, "message is too long")
    return without_empty(text=text, entities=with_found_entities(text, entities))


def caption_fields(source: Json) -> Json:
    text, entities = _formatted(source, "caption", "caption_entities")
    if utf16_length(text) > MAX_CAPTION_UNITS:
        raise Refusal(400, "message caption is too long")
    return without_empty(caption=text, caption_entities=with_found_entities(text, entities))


def keyboard_fields(source: Json) -> Json:
    """A message shows only an inline keyboard, so any other markup adds nothing."""
    markup = optional(source, "reply_markup", dict) or {}
    rows = optional(markup, "inline_keyboard", list) or []
    for row in rows:
        for button in objects({"inline_keyboard": row}, "inline_keyboard"):
            _check_button(button)
    return {"reply_markup": markup} if any(rows) else {}


def force_reply(source: Json) -> Json | None:
    """The markup that makes the user's app open a reply to the message, if that is asked for."""
    markup = optional(source, "reply_markup", dict) or {}
    if len(optional(markup, "input_field_placeholder", str) or "") > MAX_PLACEHOLDER_CHARACTERS:
        raise Refusal(400, "REPLY_MARKUP_INVALID")
    return markup if markup.get("force_reply") else None


def media_fields(source: Json, file: File) -> Json:
    fields = file.message_fields()
    if file.kind == "video":  # The start belongs to this message, and not to the file.
        start = without_empty(start_timestamp=optional(source, "start_timestamp", int))
        fields["video"] = file.details | start
    spoiler = without_empty(has_media_spoiler=optional(source, "has_spoiler", bool))
    return fields | caption_fields(source) | spoiler


def album_kind(kind: str) -> str:
    """Files can share an album only if this is the same for them all."""
    return "video" if kind == "photo" else kind


def sent_file(world: World, call: Call, kind: str) -> File:
    """The file of sendVideo and its like, which may be uploaded under the parameter's own name."""
    attached = {name: f"attach://{name}" for name in call.uploads}
    return _file(world, call, kind, call.params | attached, kind)


def input_media_file(world: World, call: Call, media: Json) -> File:
    kind = required(media, "type", str)
    if kind not in MEDIA_KINDS:
        raise Refusal(400, f'can\'t parse InputMedia: type "{kind}" is unsupported')
    return _file(world, call, kind, media, "media")


def _file(world: World, call: Call, kind: str, source: Json, name: str) -> File:
    reference = optional(source, name, str)
    if not reference:
        raise Refusal(400, f"there is no {kind} in the request")
    if reference.startswith(("http://", "https://")):
        raise Refusal(400, "failed to get HTTP URL content")  # The simulator fetches nothing.
    if not reference.startswith("attach://"):
        return world.files.get(reference, kind)
    thumbnail = optional(source, "thumbnail", str)
    return world.files.add(
        kind, _attached(call, reference), _attached(call, thumbnail) if thumbnail else None, source
    )


def _attached(call: Call, reference: str) -> Upload:
    upload = call.uploads.get(reference.removeprefix("attach://"))
    if upload is None or not reference.startswith("attach://"):
        raise Refusal(400, f'file "{reference}" was not uploaded with the request')
    return upload


def _formatted(source: Json, text_name: str, entities_name: str) -> tuple[str, list[Json]]:
    text = optional(source, text_name, str) or ""
    if parse_mode := optional(source, "parse_mode", str):
        if parse_mode.lower() != "html":  # Markdown is not simulated.
            raise Refusal(400, "unsupported parse_mode")
        text, entities = parse_html(text)
    else:
        entities = objects(source, entities_name)
        check_entities(text, entities)
    return text, well_nested(entities)


def _check_button(button: Json) -> None:
    if not required(button, "text", str) or len(button) == 1:
        raise Refusal(400, "text buttons are unallowed in the inline keyboard")
    data = optional(button, "callback_data", str)
    if data is not None and not 1 <= len(data.encode()) <= MAX_CALLBACK_DATA_BYTES:
        raise Refusal(400, "BUTTON_DATA_INVALID")
    url = optional(button, "url", str)
    if url is not None and not is_linkable(url):
        raise Refusal(400, "BUTTON_URL_INVALID")
