"""Edits that race with the work on their message's links, under the seeded faults."""

from random import Random

from clipferry.domain.chat.updates import MessageUpdate
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from tests.simulation.faults.ledger import Ledger
from tests.simulation.faults.storm import Storm
from tests.simulation.world.world import World

SEEDS = range(200)
# The other faults may cost a duplicate or a failure, which the fault simulation accounts for.
FAULTS = ("duplicate", "late")


def edit_and_settle(seed):
    random = Random(f"edits {seed}")
    with World(seed) as world:
        storm = Storm(world, Ledger(world), random, lambda line: None)
        storm.chances = {kind: it for kind, it in storm.chances.items() if kind in FAULTS}
        broken = world.sites.video("broken")
        world.sites.failures[broken] = Reason.PRIVATE
        urls = [broken, world.sites.video("quick"), world.sites.video("slow", fetch_seconds=6)]
        message = world.say(random.choice((10, -20)), random.choice(urls))
        for _ in range(random.choice((1, 2, 3))):
            world.run(random.uniform(0, random.choice((0.1, 1, 10))))
            links = tuple(random.sample(urls, random.choice((0, 1, 1, 2))))
            world.update(MessageUpdate, message.origin, links=links, is_edit=True)
        world.settle()
        storm.calm()
        world.run(max(storm.last_echo_seconds - world.seconds, 0) + 1)
        world.settle()

        videos = [world.telegram.files[it.file.file_id] for it in world.videos(message)]
        texts = [it.text.words for it in world.answers(message) if not it.file]
        assert len(videos) == len(set(videos))
        assert all(any(url in str(it) for it in videos) for url in links if url != broken)
        assert ["private" in it for it in texts] == [True] * (broken in links)
        assert all(it.is_done for it in world.table.records.values() if type(it) is Job)


def test_the_chat_ends_with_the_answers_to_the_last_edit_and_no_other_status():
    for seed in SEEDS:
        edit_and_settle(seed)
