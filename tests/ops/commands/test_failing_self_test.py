"""What the operator reads when the self-test's real steps meet a program that cannot start."""

import pytest

from clipferry.adapters.telegram.updates import read_update
from clipferry_ops.local.loopback import LoopbackServer, Response
from tests.support.on_call import on_call_for
from tests.support.programs import NO_LIBRARY, Programs


@pytest.fixture
def operator(bot, telegram, tmp_path, new_queue):
    """Its webhook runs the pipeline before it answers."""

    def ingress(request):
        if request.body:
            bot.enqueue("updates", read_update(request.body, bot.now()))
            bot.run()
        return Response(200)

    bot.backend.put_secret("webhook-secret", "hush")
    with (
        on_call_for(bot, tmp_path, new_queue) as operator,
        LoopbackServer(ingress, max_body_bytes=2**10) as server,
    ):
        operator.parameters["TelegramApiUrl"] = telegram.url
        operator.resources["UpdatesQueue"] = "unused"
        operator.webhook_url = f"{server.url}/webhook"
        yield operator


def test_setup_and_doctor_give_the_stage_the_programs_error_and_the_cure(
    operator, tmp_path_factory, monkeypatch
):
    programs = Programs(tmp_path_factory.mktemp("programs"))
    programs.replace("ffmpeg", NO_LIBRARY)
    monkeypatch.setenv("PATH", str(programs.folder))

    setup, doctor = operator.run("setup", exits=3), operator.run("doctor", "--self-test", exits=3)

    assert "failed at the stage clip" in setup
    for output in (setup, doctor):
        for words in ("ffmpeg exited with 127", "libx264.so", "sam build", "not reached"):
            assert words in " ".join(output.split())
