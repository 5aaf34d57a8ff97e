"""For each safeguard, a seed that breaks a promise once that safeguard is removed.

Any change in the bot's calls moves a seed's faults, so a pinned seed can stop doing that.
"""

import json
from pathlib import Path

from tests.simulation.faults.promises import Broken
from tests.simulation.faults.run import run_seed
from tests.simulation.faults.safeguards import SAFEGUARDS

PIN_COMMAND = "python -m tests.simulation --pin 0-19999"
_FILE = Path(__file__).with_name("pinned_seeds.json")


def is_broken(seed):
    try:
        run_seed(seed)
    except Broken:
        return True
    return False


def find_seed(safeguard, spare_seeds):
    """The pinned seed if it still breaks without the safeguard, or else the first that does."""
    pinned = _read_pins().get(safeguard.name, spare_seeds[0])
    with safeguard.removed():
        return next(filter(is_broken, (pinned, *spare_seeds)), None)


def pin_all(spare_seeds):
    """Returns whether every safeguard has a seed. Each is saved at once, as a search is slow."""
    pins, is_complete = _read_pins(), True
    for safeguard in SAFEGUARDS:
        seed = find_seed(safeguard, spare_seeds)
        if seed is None:
            is_complete, outcome = False, "NO SEED breaks a promise without it"
        elif is_broken(seed):
            is_complete, outcome = False, f"seed {seed} breaks a promise EVEN WITH it"
        else:
            pins[safeguard.name] = outcome = seed
            current = {it.name: pins[it.name] for it in SAFEGUARDS if it.name in pins}
            _FILE.write_text(json.dumps(current, indent=2) + "\n")
        print(f"{safeguard.name}: {outcome}", flush=True)
    return is_complete


def _read_pins():
    return json.loads(_FILE.read_text())
