"""The chat page's server: its files, and a small JSON view of the simulated Telegram."""

from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

from botocore.exceptions import BotoCoreError
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from clipferry_ops.playground.acts import acts, field
from clipferry_ops.playground.cast import BURST_PAUSE_SECONDS, Cast, TooSoon
from clipferry_ops.playground.home_switch import HomeSwitch, NoStack
from clipferry_ops.playground.origins import refuse_foreign_requests
from clipferry_ops.playground.sample_site import BURST_PATHS, HOST, SAMPLES
from clipferry_ops.playground.views import call_views, chat_view
from clipferry_ops.simulator.calls import Json
from clipferry_ops.simulator.files import File

MAX_REQUEST_BYTES = 64 * 1024
POLL_SECONDS = 25
# By kind, never by the file's own name: a document may be HTML, and must not run as our page.
_SHOWN_TYPES = {
    "video": "video/mp4",
    "animation": "video/mp4",
    "audio": "audio/mpeg",
    "photo": "image/jpeg",
}


def chat_page(
    cast: Cast, home: HomeSwitch, *, site_port: int, queue_depths: Callable[[], Json]
) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.before_request(refuse_foreign_requests)
    app.after_request(_lock_down)
    app.register_error_handler(HTTPException, _explain)
    # On Ctrl-C the stack ends first, while an open page still asks for its queues.
    app.register_error_handler(BotoCoreError, lambda _: ({"error": "The stack has ended."}, 503))
    app.register_blueprint(acts(cast))
    telegram = cast.telegram
    run_id = uuid4().hex  # A page that was opened before a restart sees this change.

    def site_url(path: str, host: str = HOST) -> str:
        return f"http://{host}:{site_port}{path}"

    def home_view() -> Json:
        return {"state": home.state(), "log": str(home.log_path)}

    @app.get("/")
    def index() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/setup")
    def setup() -> Json:
        return {
            "runId": run_id,
            "bot": telegram.bot.username,
            "groupId": cast.group.id,
            "guestChatId": cast.guest_chat.id,
            "storageId": cast.storage.id,
            "users": [user.to_json() for user in cast.users.values()],
            "samples": [vars(it) | {"url": site_url(it.path, it.host)} for it in SAMPLES],
        }

    @app.get("/api/chats/<int(signed=True):chat_id>")
    def messages(chat_id: int) -> Json:
        """A long poll: answers once the chat differs from the version that the page has seen."""
        chat = cast.chats.get(chat_id) or abort(404, "There is no such chat.")
        seen = request.args.get("seen")
        with suppress(TimeoutError):
            chat.wait_for(lambda: chat_view(chat)["version"] != seen, POLL_SECONDS)
        return chat_view(chat)

    @app.get("/api/activity")
    def activity() -> Json:
        after = request.args.get("after", 0, type=int)
        return {
            "runId": run_id,
            "calls": call_views(telegram.calls(), after=after, token=telegram.token),
            "queues": [{"name": name} | depth for name, depth in queue_depths().items()],
            "floodLimits": telegram.has_flood_limits,
            "home": home_view(),
        }

    @app.post("/api/limits")
    def set_limits() -> Json:
        telegram.set_flood_limits(field("enabled", bool))
        return {}

    @app.post("/api/home")
    def switch_home() -> Json:
        try:
            if field("enabled", bool):
                home.switch_on()
            else:
                home.switch_off()
        except NoStack:
            abort(503, "The stack is not ready yet. Try again in a moment.")
        return home_view()

    @app.post("/api/burst")
    def burst() -> Json:
        try:
            return {"links": cast.burst([site_url(path) for path in BURST_PATHS])}
        except TooSoon:
            abort(429, f"One burst in {BURST_PAUSE_SECONDS} s, or the bot would mute everyone.")

    @app.get("/files/<unique_id>")
    def file(unique_id: str) -> Response:
        file = _file(cast, unique_id)
        return send_file(
            file.path,
            mimetype=_SHOWN_TYPES.get(file.kind, "application/octet-stream"),
            as_attachment=file.kind not in _SHOWN_TYPES,
            download_name=file.details.get("file_name"),
        )

    @app.get("/files/<unique_id>/thumbnail")
    def thumbnail(unique_id: str) -> Response:
        return send_file(_file(cast, unique_id).thumbnail_path or abort(404), "image/jpeg")

    return app


def _file(cast: Cast, unique_id: str) -> File:
    files = (message.file for chat in cast.chats.values() for message in chat.messages())
    found = (file for file in files if file and file.details["file_unique_id"] == unique_id)
    return next(found, None) or abort(404)


def _explain(error: HTTPException) -> tuple[Json, int]:
    return {"error": error.description}, error.code or 500


def _lock_down(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
