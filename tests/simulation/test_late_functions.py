"""A function that outlives its message's visibility must not undo its successor's work.

Seeds found each of these. They are staged here, since few seeds have such a run of faults.
"""

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import BlobMissing
from tests.simulation.world import World


@pytest.fixture
def world():
    with World(0) as world:
        yield world


def stage(world, name, *acts):
    """Each act runs just before one call of this name, in turn. Returns those still to run."""
    acts = list(acts)

    def watch(call):
        if call.name == name and not call.has_happened and acts:
            acts.pop(0)()

    world.kernel.watchers.append(watch)
    return acts


def freeze(world, seconds=60):
    kernel = world.kernel
    kernel.sleep(2)  # Its first beat shortens the visibility.
    kernel.task.frozen_until = kernel.seconds + seconds
    kernel.sleep(seconds)


def pieces(world, update):
    return [it.file and world.telegram.files[it.file.file_id].label for it in world.answers(update)]


def test_a_late_status_message_is_taken_back(world):
    link = world.sites.video("Film")
    acts = stage(world, "Telegram.send_text", lambda: freeze(world))
    update = world.say(10, link)
    world.settle()
    assert not acts
    assert pieces(world, update) == [f"{link}#0"]


def test_a_late_edit_leaves_the_explanation_standing(world):
    link = world.sites.video("Film")
    world.sites.failures[link] = Reason.SITE_ERROR
    acts = stage(world, "Telegram.edit_text", lambda: freeze(world))
    update = world.say(10, link)
    world.settle()
    (last_word,) = world.answers(update)
    assert not acts
    assert last_word.text.words.startswith(explanation(Reason.SITE_ERROR, words_for(None)))


def test_a_late_part_does_not_end_a_job_that_is_being_fetched_again(world):
    link = world.sites.video("Film", parts=2, fetch_seconds=50)
    stage(world, "Telegram.accept_media", lambda: freeze(world))
    acts = stage(world, "Blobs.get", lambda: None, world.blobs.contents.clear)
    update = world.say(-10, link)
    world.settle()
    assert not acts
    assert pieces(world, update)[-2:] == [f"{link}#0/0", f"{link}#0/1"]


def test_a_late_sender_keeps_what_was_fetched_again(world):
    link, resolves = world.sites.video("Film"), []
    world.kernel.watchers.append(
        lambda call: (
            call.name == "SiteSession.finish_resolve"
            and call.has_happened
            and resolves.append(call)
        )
    )

    def miss_late():
        world.blobs.contents.clear()
        freeze(world)
        raise BlobMissing

    stage(world, "Blobs.get", miss_late)
    acts = stage(world, "Telegram.accept_media", lambda: world.kernel.sleep(40))
    update = world.say(-10, link)
    world.settle()
    assert not acts
    assert (pieces(world, update), len(resolves)) == ([f"{link}#0"], 2)


def test_a_late_failure_spares_the_attempt_that_has_taken_over(world):
    def fail():
        raise VideoUnavailable(Reason.NETWORK)

    def fail_late():
        freeze(world)
        fail()

    link = world.sites.video("Film", fetch_seconds=50)
    acts = stage(world, "SiteSession.finish_resolve", fail, fail_late)
    update = world.say(10, link)
    world.settle()
    assert not acts
    assert pieces(world, update) == [f"{link}#0"]
