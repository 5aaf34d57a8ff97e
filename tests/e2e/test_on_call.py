import json
import re

import httpx
from typer.testing import CliRunner

from clipferry_ops.cli import app
from tests.support.stack import wait_until


def test_on_call_follows_a_complaint_from_its_reference_to_the_site(stack, site):
    def run(*arguments, exits=(0,)):
        arguments = [*arguments, "--data-dir", str(stack.data_dir)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code in exits, result.output
        return result.stdout

    def reference():
        return re.search(r"ref (\w+)", " ".join(it.text for it in chat.bot_messages()))

    chat, blocked = stack.telegram.private_chat(), site.status(403)
    chat.send(blocked.url)
    lines = json.loads(run("trace", wait_until(reference)[1], "--json"))["lines"]
    assert {"worker", "downloader", "sender"} <= {line["function"] for line in lines}
    events = [line["message"] for line in lines]
    assert events.index("job_begun") < events.index("job_failed")

    told = run("try", blocked.url, exits=(3,))
    assert "403" in told
    assert told.endswith("It failed: blocked.\n")
    verdict = json.loads(run("try", site.video("Cats").url, "--audio", "--json"))
    assert verdict["media"]["parcels"][0]["files"][0]["kind"] == "audio"

    # Another story on this stack may have left a dead letter.
    assert re.search(r"paused +no\nyt-dlp +layer", run("status", exits=(0, 3)))


def test_a_web_page_cannot_invoke_a_function(stack):
    url = f"{stack.description['lambda_url']}/2015-03-31/functions/DownloaderFunction/invocations"
    headers = {"Origin": "https://example.com"}
    assert httpx.post(url, json={}, headers=headers, trust_env=False).status_code == 403
