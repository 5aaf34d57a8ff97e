"""Whether a job takes more once the bot holds ten times the chats, jobs and blobs."""

from datetime import timedelta
from statistics import median

from bench.memory import function_kilobytes
from bench.report import Options, Section, verdict
from bench.rig import Rig, running_rig
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.machine import now
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.updates import Origin
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.media.caches import BlobEntry

SIZES = (200, 2000)
_ROUNDS = 7
_FUNCTIONS = ("WorkerFunction", "DownloaderFunction", "SenderFunction")


def run(options: Options) -> Section:
    rows = []
    with running_rig(options.folder) as rig:
        for start, end in zip((0, *SIZES), SIZES, strict=False):
            _store(rig, range(start + 1, end + 1))
            links = [rig.new_video() for _ in range(_ROUNDS)]
            new, known = (
                median(rig.ask_for_video(link).aws_calls.total() for link in links) for _ in "12"
            )
            memory = (function_kilobytes(rig.stack.data_dir, it) / 1000 for it in _FUNCTIONS)
            rows.append((str(end), str(new), str(known), *(f"{it:.0f} MB" for it in memory)))
        scans = sum(count for (_, name), count in rig.settled_usage()[0].items() if name == "Scan")
    return Section(
        "AWS calls a job, and an instance's memory, as the bot fills",
        ("chats, jobs, blobs", "new link", "known link", "worker", "downloader", "sender"),
        rows,
        verdict("The same calls", rows[0][1:3] == rows[1][1:3])
        + "\n"
        + verdict("No scan", not scans),
    )


def _store(rig: Rig, numbers: range) -> None:
    table = DynamoTable(rig.stack.resources["Table"], now, rig.stack.aws("dynamodb"))
    s3 = rig.stack.aws("s3")
    for number in numbers:
        table.save(ChatProfile.new(number, now()).but(is_known=True))
        table.save(
            Job.new(Origin.chat(number), "https://example.com/1", RequestOptions(), now()).done(1)
        )
        table.save(BlobEntry(id=str(number), expires_at=now() + timedelta(days=1)))
        s3.put_object(Bucket=rig.stack.resources["Bucket"], Key=f"blobs/{number}", Body=b"")
