"""How long a user waits on a warm local stack and what that takes, beside the two references.

A wait runs from the user's send to the answer in the chat. The Telegram calls are those that
Telegram paces. The AWS calls are the functions' own, without Lambda's receives and deletes, and
they vary with write conflicts and with refreshes of the site rules. "In moto" is the median
processor time that moto spends on a request.

A cold downloader is not measured here. Before its first link it spends about 0.61 s of processor
time on yt-dlp's process: 0.25 on Python and yt-dlp's imports, 0.13 on our own code with pydantic,
0.16 on listing the extractors and compiling their patterns, and 0.07 on the generic and YouTube
extractors and the certificate authorities. The warm-up's second stage takes another 0.7 s.
"""

from collections.abc import Sequence

from bench.references import baseline_seconds, floor_seconds
from bench.report import Options, Section, percentile, spread, verdict
from bench.rig import Sample, running_rig


def run(options: Options) -> Section:
    commands, new, known, floor, baseline = [], [], [], [], []
    with running_rig(options.folder) as rig:
        for _ in range(options.rounds):  # In turn, so that a slow spell meets them all.
            link = rig.new_video()
            commands.append(rig.ask_for_help())
            new.append(rig.ask_for_video(link))
            known.append(rig.ask_for_video(link))
            floor.append(floor_seconds(rig, rig.new_video().url))
            baseline.append(baseline_seconds(rig, rig.new_video().url))

    share = percentile(_seconds(new), 50) / percentile(baseline, 50)
    targets = [
        verdict("A command within 0.3 s", percentile(_seconds(commands), 95) <= 0.3),
        verdict("A known link within 0.3 s", percentile(_seconds(known), 95) <= 0.3),
        verdict("A known link in 1, 12 and 0 calls", _is_within(known, (1, 12, 0))),
        verdict("A new link within 1.5 s", percentile(_seconds(new), 95) <= 1.5),
        verdict("A new link in 2 Telegram and 35 AWS calls", _is_within(new, (2, 35))),
        verdict(f"A new link in a third of the baseline's time ({share:.2f})", share <= 1 / 3),
    ]
    return Section(
        "One request at a time, on the local stack",
        ("request", "p50", "p95", "p99", "in moto", "Telegram calls", "AWS calls", "site requests"),
        [
            _row("a command", commands),
            _row("a known link", known),
            _row("a new 5 MB link", new),
            ("the floor", *spread(floor)),
            ("the baseline", *spread(baseline)),
        ],
        "\n".join(targets),
    )


def _seconds(samples: Sequence[Sample]) -> list[float]:
    return [sample.seconds for sample in samples]


def _calls(samples: Sequence[Sample]) -> list[list[int]]:
    counts = ((it.telegram_calls, it.aws_calls.total(), it.site_requests) for it in samples)
    return [sorted(column) for column in zip(*counts, strict=True)]


def _is_within(samples: Sequence[Sample], limits: Sequence[int]) -> bool:
    return all(calls[-1] <= limit for calls, limit in zip(_calls(samples), limits, strict=False))


def _row(name: str, samples: Sequence[Sample]) -> list[str]:
    moto = percentile([sample.moto_seconds for sample in samples], 50)
    calls = (
        f"{it[len(it) // 2]}" + (f", at most {it[-1]}" if it[-1] > it[len(it) // 2] else "")
        for it in _calls(samples)
    )
    return [name, *spread(_seconds(samples)), f"{moto:.3f} s", *calls]
