"""What `sam build` made, on Lambda's Python, with the env file and events meant for `sam local`."""

import json
import warnings
from pathlib import Path

import httpx
import pytest

from clipferry.adapters.telegram.wire import SECRET_HEADER
from clipferry_ops.local import sam_env
from clipferry_ops.local.stack import running_stack
from clipferry_ops.playground.cast import Cast
from clipferry_ops.programs.pins import LAMBDA_PLATFORM, host_platform
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.template import Template
from scripts.built_template import BUILD_FOLDER, built_functions
from scripts.lambda_emulator import EmulatedFunction, can_mount
from tests.support.chats import seen
from tests.support.index import Index, working_files
from tests.support.media import streams
from tests.support.stack import assert_roles_allowed_every_call

pytestmark = pytest.mark.skipif(
    host_platform() != LAMBDA_PLATFORM, reason="The build's binaries need Linux on x86_64."
)

BUILD = BUILD_FOLDER.resolve()
DONE = {"batchItemFailures": []}
SECRET = "webhook-secret"


class BuiltInstance(EmulatedFunction):
    """Takes the place of the local stack's own function, behind its API, queues and schedules."""

    def __init__(self, spec, data_dir):
        self.spec = spec
        (built,) = [it for it in built_functions(BUILD) if it.name == spec.logical_id]
        from_file = json.loads((data_dir / sam_env.FILE_NAME).read_text())[spec.logical_id]
        from_lambda = {
            name: value
            for name, value in spec.environment.items()
            if name.startswith("AWS_") and name != "AWS_ENDPOINT_URL"
        }
        from_lambda["AWS_LAMBDA_FUNCTION_TIMEOUT"] = str(max(spec.timeout_seconds, 60))
        super().__init__(built, from_lambda | from_file, data_dir)

    def invoke(self, event, *, on_new_instance=False):
        return super().invoke(event)


@pytest.fixture(scope="module")
def cast():
    with TelegramSimulator() as telegram:
        yield Cast(telegram)


@pytest.fixture(scope="module")
def index():
    with Index() as index:
        yield index


@pytest.fixture(scope="module")
def functions():
    return {}


@pytest.fixture(scope="module", autouse=True)
def stack(cast, index, site, functions, tmp_path_factory):
    def start(spec, data_dir):
        return functions.setdefault(spec.logical_id, BuiltInstance(spec, data_dir))

    template = Template.load().with_parameters(
        {
            "Access": "open",
            "AllowedSources": site.address,
            "PackageIndexUrl": index.simple_url,
            "TelegramApiUrl": cast.telegram.url,
            "YtDlpUpdates": "stable",
        }
    )
    secrets = {"bot-token": cast.telegram.token, "webhook-secret": SECRET}
    data_dir = tmp_path_factory.mktemp("stack")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("clipferry_ops.local.stack.LocalFunction", start)
        with running_stack(template, data_dir, secrets=secrets) as stack:
            yield stack
    assert_roles_allowed_every_call(data_dir)


@pytest.fixture(scope="module")
def sample(functions):
    """Invokes a function with its file in events/. Returns its result, and what it has logged."""

    def invoke(name):
        function = functions[f"{name.title()}Function"]
        result = function.invoke(json.loads(Path("events", f"{name}.json").read_text()))
        log = function.log_path.read_text()
        assert "message_dead_lettered" not in log  # Which is also answered as done.
        return result, log

    return invoke


def test_a_link_becomes_a_video(stack, cast, site):
    if not can_mount(BUILD):
        warnings.warn("No user namespaces here, so the build is not read-only.", stacklevel=1)
    chat = cast.telegram.private_chat()
    chat.send(site.hls("Cats").url)  # Its segments need the layer's ffmpeg.
    (update,) = cast.telegram.updates(chat)
    webhook, headers = f"{stack.api_url}/webhook", {SECRET_HEADER: SECRET}
    httpx.post(webhook, json=update, headers=headers, trust_env=False).raise_for_status()
    video = chat.wait_for_message(kind="video", timeout=90)

    assert seen(chat) == [("video", "Cats")]
    assert [stream["codec_name"] for stream in streams(video.path)] == ["h264", "aac"]


def test_ingress_finds_the_stack_ready(sample):
    assert sample("ingress")[0]["statusCode"] == 200


def test_the_worker_answers_the_playgrounds_admin(sample, cast):
    assert sample("worker")[0] == DONE
    cast.chats[cast.admin.id].wait_for_message("/audio")


def test_the_downloader_passes_a_probe_on(sample, stack):
    def sends():
        wanted = {"access_key": "DownloaderFunction", "operation": "SendMessage"}
        return sum(it["count"] for it in stack.aws.calls() if wanted.items() <= it.items())

    before = sends()
    assert sample("downloader")[0] == DONE
    assert sends() > before


def test_the_sender_writes_to_the_playgrounds_admin(sample, cast):
    assert sample("sender")[0] == DONE
    cast.chats[cast.admin.id].wait_for_message("Hello from events/sender.json")


def test_the_scheduler_checks_the_webhook(sample):
    assert "webhook_checked" in sample("scheduler")[1]


def test_the_updater_tests_and_takes_up_a_release(sample, index):
    index.publish("2999.1.1", working_files("2999.1.1"))
    assert "release_switched" in sample("updater")[1]
