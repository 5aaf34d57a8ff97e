"""How long a user waits on a warm local stack, and what that takes."""

from bench.report import Options, Section, percentile, verdict
from bench.rig import Rig, Sample, running_rig

WARM_UP_ROUNDS = 3


def run(options: Options) -> Section:
    with running_rig(options.folder) as rig:
        _measure(rig, WARM_UP_ROUNDS)
        results = _measure(rig, options.rounds)
    calls = ("Telegram calls", "AWS calls", "site requests")
    return Section(
        "One request at a time, on the local stack",
        ("request", "target", "p50", "p95", "in moto", *calls),
        [_row(name, target, samples) for (name, target), samples in results.items()],
    )


def _measure(rig: Rig, rounds: int) -> dict[tuple[str, float], list[Sample]]:
    links = [rig.new_video() for _ in range(rounds)]
    return {
        ("a command", 0.3): [rig.ask_for_help() for _ in range(rounds)],
        ("a new 5 MB link", 1.5): [rig.ask_for_video(link) for link in links],
        ("a known link", 0.3): [rig.ask_for_video(link) for link in links],
    }


def _row(name: str, target_seconds: float, samples: list[Sample]) -> list[str]:
    seconds = [sample.seconds for sample in samples]
    return [
        name,
        verdict(f"{target_seconds} s", percentile(seconds, 95) <= target_seconds),
        f"{percentile(seconds, 50):.3f} s",
        f"{percentile(seconds, 95):.3f} s",
        f"{percentile([sample.moto_seconds for sample in samples], 50):.3f} s",
        str(max(sample.telegram_calls for sample in samples)),
        str(max(sample.aws_calls for sample in samples)),
        str(max(sample.site_requests for sample in samples)),
    ]
