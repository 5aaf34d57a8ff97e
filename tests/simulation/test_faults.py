"""The promises hold under seeded faults, and the checks notice when a safeguard is missing."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation.faults.home_storm import HOME_FAULTS
from tests.simulation.faults.outages import OUTAGES
from tests.simulation.faults.pinning import PIN_COMMAND, find_seed, is_broken
from tests.simulation.faults.promises import Broken
from tests.simulation.faults.run import run_seed
from tests.simulation.faults.safeguards import SAFEGUARDS
from tests.simulation.faults.storm import CHANCES

SEEDS = range(150)
# Each once showed a bug. As a seed's faults move with the code, most of the bugs are also among the
# safeguards, or staged in test_late_functions.py.
KEPT_SEEDS = {
    147: "a late sender wrote over the last word",
    162: "an inline link that a limit had refused was charged",
    165: "an update in another chat dropped a job from its user's list, and /remove missed it",
    483: "a removed user's job, whose update had crashed, was left for the sweep",
    552: "a reaction stayed when a repeated update found the link known",
    994: "a link that came at the same moment as /remove was downloaded",
    1465: "the checks took it for a loss that a site which served nobody ended a waiting link",
    1561: "a video that was too large for a group was fetched again for its short link",
    1766: "a late sender discarded media that had been fetched again",
    2299: "a repeated update told a user again of the share that a download had spent",
    3028: "after a day without SQS, the sweep queued a message's links out of order",
    4225: "a late sender started over a video whose parts had all been sent",
    4493: "a download stopped although another job waited, as a late downloader had served its own",
    5284: "a first reply was skipped as mere progress, and overtaken",
    6513: "a late sender ended a job whose media was being fetched again",
    8195: "a repeated press took a finished broadcast's panel back to a stale message",
    15730: "a late downloader's failure ended the attempt that had taken over",
    18629: "an outage used up a crowd's patience with a busy site",
}
# Any change in the bot's calls moves a seed's faults, so a pinned seed may need a stand-in.
SPARE_SEEDS = range(5000)


def replay(*arguments, hash_seed=0):
    return subprocess.run(
        [sys.executable, "-m", "tests.simulation", *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.fixture(autouse=True)
def _no_logs(caplog):
    caplog.set_level("ERROR", "clipferry")


def test_the_promises_hold_under_every_kind_of_fault():
    faults = Counter(it.kind for seed in SEEDS for it in run_seed(seed).faults)
    assert faults.keys() == {*CHANCES, *HOME_FAULTS, *OUTAGES}


@pytest.mark.parametrize("seed", KEPT_SEEDS)
def test_a_seed_that_once_failed_passes(seed):
    assert not is_broken(seed), KEPT_SEEDS[seed]


@pytest.mark.parametrize("safeguard", SAFEGUARDS, ids=lambda it: it.name)
def test_removing_a_safeguard_breaks_a_promise(safeguard):
    seed = find_seed(safeguard, SPARE_SEEDS)
    assert seed is not None, f"Search more seeds with `{PIN_COMMAND}`"
    assert not is_broken(seed)


def test_a_failure_names_the_command_that_replays_it():
    safeguard = next(it for it in SAFEGUARDS if it.name == "a reaction is cleared")
    with safeguard.removed():
        seed = next(filter(is_broken, SPARE_SEEDS))
        with pytest.raises(Broken) as failure:
            run_seed(seed)
    assert f"Replay: python -m tests.simulation {seed}" in failure.value.__notes__


def test_a_replay_is_the_same_in_any_process():
    first, second = (replay("552", hash_seed=it) for it in (1, 2))
    assert first.returncode == 0
    assert "FAULT" in first.stdout
    assert first.stdout == second.stdout


def test_a_backward_range_is_refused():
    refusal = replay("9-3")
    assert refusal.returncode == 2
    assert "neither a seed nor a range" in refusal.stderr
