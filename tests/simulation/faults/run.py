"""One seed's run: a story in a storm, then a calm in which all work must end, then the checks."""

from random import Random

from clipferry.domain.broadcasts import Broadcast
from clipferry.domain.jobs.job import QUESTION_LIFETIME, Job
from clipferry.domain.jobs.stages import Stage
from tests.simulation.faults.checks import Checks
from tests.simulation.faults.crowd import Crowd
from tests.simulation.faults.home_storm import HomeStorm
from tests.simulation.faults.ledger import Ledger
from tests.simulation.faults.limit_checks import LimitChecks
from tests.simulation.faults.network import Network
from tests.simulation.faults.outages import Outages
from tests.simulation.faults.pressure import Pressure
from tests.simulation.faults.promises import require
from tests.simulation.faults.route_checks import RouteChecks
from tests.simulation.faults.share_checks import ShareChecks
from tests.simulation.faults.storm import Storm
from tests.simulation.faults.story import Story
from tests.simulation.faults.trace import Trace
from tests.simulation.world import World

_STORM_SECONDS = 600
# Twice a download's visibility, and far under the two hours after which the sweep steps in.
_CALM_SECONDS = 1800
_OUTAGE_SCHEDULER_SECONDS = 600
_SLOW_SCHEDULER_SECONDS = 3600  # For hours in which nothing else happens.


def replay_command(seed):
    return f"python -m tests.simulation {seed}"


def run_seed(seed, write=None):
    """Raises Broken, or the bug that a step met. Each line of the trace goes to `write`."""
    skew_seconds = Random(f"skew {seed}").choice((0, 0.1, 0.1, 3))
    pressure = Pressure(Random(f"pressure {seed}"))
    with World(seed, max_skew_seconds=skew_seconds, **pressure.parameters) as world:
        try:
            return _run(world, pressure, skew_seconds, write)
        except Exception as error:
            error.add_note(f"Replay: {replay_command(seed)}")
            raise


def _run(world, pressure, skew_seconds, write):
    ledger = Ledger(world)
    tell = Trace(world, write).tell if write else lambda line: None
    # Each has its own dice, so that a change in the bot's calls leaves a seed's story as it was.
    network = Network(world, Random(f"network {world.seed}"), tell)
    outages = Outages(world, ledger, pressure.kinds, Random(f"outages {world.seed}"), tell)
    # Hours of heartbeats would take most of a run's time.
    most_homes = 0 if network.is_plain or outages.is_long else 2
    homes = HomeStorm(world, ledger, Random(f"homes {world.seed}"), tell, most_homes=most_homes)
    storm = Storm(world, ledger, Random(f"storm {world.seed}"), tell)
    story = Story(world, network, Random(f"story {world.seed}"), tell)
    Crowd(world, story, pressure.kinds, Random(f"crowd {world.seed}"), tell)
    if not pressure.has_storm:
        storm.calm()
    for spell in (it for it in outages.spells if it.kind == "table_down"):
        homes.note_table_down(spell.seconds, spell.until_seconds)
    if pressure.kinds:
        tell(f"Pressure: {', '.join(pressure.kinds)}, with {pressure.parameters}.")
    tell(f"Faults: {', '.join(storm.chances) or 'none'}. Clocks differ by up to {skew_seconds} s.")

    def on_shown(origin, shown, is_new):
        ledger.note_shown(origin, shown, is_new)
        story.see(origin, shown)

    def is_quiet():
        if not world.is_idle():
            return False
        ends = story.last_act_seconds, storm.last_echo_seconds, homes.last_return_seconds
        if world.seconds <= max(*ends, outages.last_end_seconds):
            return False
        return not (story.broadcast and any(it.is_active for it in _stored(world, Broadcast)))

    def settle(seconds):
        return world.kernel.run(seconds, is_quiet)

    world.telegram.on_shown = on_shown
    if outages.is_long:
        usual_seconds = world.scheduler_period_seconds
        world.scheduler_period_seconds = _OUTAGE_SCHEDULER_SECONDS
        world.run(outages.last_end_seconds - _OUTAGE_SCHEDULER_SECONDS)
        world.scheduler_period_seconds = usual_seconds
    settle(_STORM_SECONDS + max(outages.last_end_seconds - world.seconds, 0))
    storm.calm()
    homes.calm()
    tell("CALM")
    require(settle(_CALM_SECONDS), "nothing lost", "the queues never empty")

    for job in _unfinished(world):
        is_waiting = ledger.has_lost_message(job.id) or (job.stage is Stage.ASKING and job.status)
        require(is_waiting, "nothing lost", f"job {job.reference} is left {job.stage}")
    world.scheduler_period_seconds = _SLOW_SCHEDULER_SECONDS
    for _ in range(3):  # The sweep can bring out a question, which then has to lapse.
        if _unfinished(world):
            tell("Hours pass")
            homes.stop_all()  # Their heartbeats would take most of a run's time.
            world.run(QUESTION_LIFETIME.total_seconds() + 2 * _SLOW_SCHEDULER_SECONDS)
            settle(_CALM_SECONDS)
    require(not _unfinished(world), "nothing lost", "the sweep leaves a job unfinished")

    Checks(world, story, ledger, network, homes, outages, skew_seconds).run()
    RouteChecks(world, ledger, network, homes, outages, skew_seconds).run()
    LimitChecks(world, story, ledger).run()
    ShareChecks(world, story, ledger, outages, skew_seconds).run()
    return ledger


def _stored(world, kind):
    return [it for it in world.table.records.values() if type(it) is kind]


def _unfinished(world):
    return [it for it in _stored(world, Job) if not it.is_done]
