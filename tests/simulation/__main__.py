"""Replays one seed with its trace, or runs a range of seeds such as 0-19999."""

import logging
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from contextlib import nullcontext
from time import process_time

from tests.simulation.faults.pinning import pin_all
from tests.simulation.faults.run import replay_command, run_seed
from tests.simulation.faults.safeguards import SAFEGUARDS


def read_seeds(text):
    found = re.fullmatch(r"(\d+)(?:-(\d+))?", text.strip(), re.ASCII)
    if not found or not (seeds := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise ArgumentTypeError(f"{text!r} is neither a seed nor a range such as 0-999")
    return seeds


def main():
    parser = ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("seeds", type=read_seeds, metavar="SEED|FIRST-LAST")
    safeguards = {it.name: it for it in SAFEGUARDS}
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--without", choices=safeguards, metavar="SAFEGUARD", help="remove it")
    mode.add_argument(
        "--pin",
        action="store_true",
        help="pin one of these seeds for each safeguard that needs one",
    )
    options = parser.parse_args()
    logging.disable()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # A trace is often piped into `head`.
    if options.pin:
        return 0 if pin_all(options.seeds) else 1
    with safeguards[options.without].removed() if options.without else nullcontext():
        return run(options.seeds)


def run(seeds):
    if len(seeds) == 1:
        run_seed(seeds[0], print)
        print("Every promise held.")
        return 0
    failures, faults, started = 0, Counter(), process_time()
    for done, seed in enumerate(seeds, start=1):
        try:
            faults.update(it.kind for it in run_seed(seed).faults)
        except Exception as error:  # noqa: BLE001 - a step's bug is a finding too.
            failures += 1
            print(f"{replay_command(seed)}  # {type(error).__name__}: {error}", flush=True)
        if done % 1000 == 0 or done == len(seeds):
            milliseconds = (process_time() - started) * 1000 / done
            print(f"{done} seeds, {failures} failed, {milliseconds:.0f} ms of CPU each", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in faults.most_common()))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
