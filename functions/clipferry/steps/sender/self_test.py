"""The sender's stages of the self-test: read the downloader's clip back, and call Telegram."""

from contextlib import suppress
from hashlib import sha256

from clipferry.domain.operations import Probe
from clipferry.domain.self_tests import SelfTestStage
from clipferry.steps.ports.errors import Outage
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.shared.self_test import SelfTestRun, StageFailed, WrongResult


def finish_self_test(sender: Sender, probe: Probe) -> None:
    run = SelfTestRun.reach(SelfTestStage.SENDER, probe, sender.table, sender.now)
    if run is None or (clip := run.record.clip) is None:
        return
    with suppress(StageFailed):
        with run.stage(SelfTestStage.S3_READ), sender.scratch() as folder:
            sender.blobs.get(clip.key, path := folder / "clip")
            if sha256(path.read_bytes()).hexdigest() != clip.sha256:
                raise WrongResult("the bytes differ from those that were stored")
        with run.stage(SelfTestStage.TELEGRAM):
            try:
                sender.messenger.ping()
            except Outage:  # Just after a rotation, this refusal makes it read the new token.
                sender.messenger.ping()
