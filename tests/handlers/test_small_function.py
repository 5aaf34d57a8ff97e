"""The downloader delivers within the 512 MB at which some new accounts cap Lambda."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench.memory import family_kilobytes
from clipferry.domain.media.capacity import MIB
from tests.support import media
from tests.support.chats import videos
from tests.support.stack import wait_until

LIMIT_MIB = 512
# ffmpeg's share of the 512, and the threads' stacks, which this limit counts although unused.
PROCESS_MIB = 300
LIMITED = f'ulimit -s 2048 && ulimit -d {PROCESS_MIB * 1024} && exec "$@"'
INVOKE = """
import sys
from types import SimpleNamespace
from clipferry.handlers.downloader import handler

attributes = {"ApproximateReceiveCount": "1", "SentTimestamp": sys.argv[2], "MessageGroupId": "1"}
record = {"messageId": "1", "receiptHandle": "1", "body": sys.argv[1], "attributes": attributes}
context = SimpleNamespace(get_remaining_time_in_millis=lambda: 900_000)
assert not handler({"Records": [record]}, context)["batchItemFailures"]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit, and has /proc")
def test_a_4k_video_is_encoded_and_delivered_in_512_mb(bot, site, new_queue, tmp_path):
    """The kernel limits each process, and the test kills the function, as Lambda would, if they
    pass 512 MB together."""
    film = media.make(tmp_path / "a.mkv", "-c:v mpeg4 -c:a flac", picture="color=s=3840x2160:r=20")
    link, chat = site.file(film, "film.mkv"), bot.telegram.private_chat()
    chat.send(link.url)
    bot.run("updates")
    [message] = (it for it in bot.queued if it.queue == "downloads")
    parameters = {"AllowedSources": site.address, "YtDlpUpdates": "off"}
    environment = {
        **os.environ,
        **bot.backend.environment("DownloaderFunction", parameters),
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(LIMIT_MIB),
        "OUTBOUND_QUEUE_URL": new_queue(),
        "TMPDIR": str(tmp_path),
    }
    sent_at = str(int(message.sent_at.timestamp() * 1000))
    command = ["sh", "-c", LIMITED, "sh", sys.executable, "-c", INVOKE, message.body, sent_at]

    def has_ended():
        assert family_kilobytes(function.pid) * 1024 <= LIMIT_MIB * MIB
        return function.poll() is not None

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as function:
        try:
            wait_until(has_ended, 300)
        finally:
            function.kill()
        log = function.stdout.read().decode()
    bot.run()  # The job is ready, so the pipeline's own downloader only passes it on.

    assert (function.returncode, link.downloads) == (0, 1), log
    [video] = videos(chat)
    picture, sound = media.streams(video.path)
    assert (picture["codec_name"], picture["height"], sound["codec_name"]) == ("h264", 1080, "aac")
    assert b" threads=1 " in Path(video.path).read_bytes()  # x264 writes its options in the stream.
