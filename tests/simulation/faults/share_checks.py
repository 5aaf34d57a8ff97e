"""Nobody holds the downloaders: the lanes, the bystander, known links, Cancel and /remove.

A user holds at most their lanes, and one downloader at home. Beside the hostile user, a bystander's
video takes at most 3 s more than its download. In a group, a cached video is queued for the sender
within 0.5 s of the end of its user's earlier downloads there. A downloader is free 2 s after the
last job for its video stops wanting it. After /remove, none of the user's jobs needs a download.
"""

from collections import defaultdict
from math import inf

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.jobs.stages import Stage
from tests.simulation.faults.crowd import BYSTANDER_ID, HOSTILE_ID
from tests.simulation.faults.promises import require
from tests.simulation.faults.story import place_of

# Spelled out again, so that a mistake in the bot's own rule is not shared.
LANES = {"standard": 3, "small": 2}
_LANES_AT_HOME = 1
_BYSTANDER_SECONDS = 3  # For the worker, the queues, a status message and the upload.
_HANDOVER_SECONDS = 0.5  # From a write to the queue message that follows it.
_STOP_SECONDS = 2


class ShareChecks:
    def __init__(self, world, story, ledger, outages, skew_seconds):
        self._ledger, self._outages, self._skew_seconds = ledger, outages, skew_seconds
        self._lanes = LANES[world.deployment.parameters["Scale"]]
        self._links = [it for it in story.requests.values() if ledger.jobs.get(it.job_id)]
        self._tasks = defaultdict(list)
        for task in ledger.tasks("downloads", "home"):
            self._tasks[task.message.job_id].append(task)

    def run(self):
        self._users_keep_to_their_lanes()
        for request in self._links:
            if request.origin.user_id == BYSTANDER_ID:
                self._waits_for_no_hostile_user(request)
            elif not request.origin.is_private:
                self._known_link_waits_only_for_its_user(request)
            self._cancel_frees_the_downloader(request)
            if request.origin.user_id == HOSTILE_ID:
                self._removal_stops(request)

    def _users_keep_to_their_lanes(self):
        ledger, edges = self._ledger, defaultdict(list)
        for request in self._links:
            # A fault can make a function outlive its message's visibility.
            for task in (it for it in self._tasks[request.job_id] if it not in ledger.struck):
                times = ledger.calls[task]
                edges[request.origin.user_id, task.name] += [(times[0], 1), (times[-1], -1)]
        for (user_id, name), changes in edges.items():
            held, most = 0, _LANES_AT_HOME if name == "home" else self._lanes
            for _, change in sorted(changes):
                held += change
                require(held <= most, "fair share", f"{user_id} held {held} of {name}")

    def _waits_for_no_hostile_user(self, request):
        ledger = self._ledger
        shown = [it.seconds for it in ledger.showings if it.job_id == request.job_id and it.piece]
        if not shown or request.presses or ledger.faults_in(BYSTANDER_ID):
            return
        if any(it.kind == "pause" and it.seconds < shown[0] for it in self._outages.spells):
            return
        # Its own download takes time, and honest users may fill what the hostile one leaves.
        honest = [
            task
            for it in self._links
            for task in self._tasks[it.job_id]
            if it.origin.user_id != HOSTILE_ID or task in ledger.frozen
        ]
        excused = ledger.busy_seconds(honest, 1, request.seconds, shown[0])
        waited = shown[0] - request.seconds - excused - ledger.full_seconds(request, shown[0])
        limit = _BYSTANDER_SECONDS + 2 * self._skew_seconds  # Its status and its video are paced.
        require(waited <= limit, "fair share", f"the bystander waited {waited} s")

    def _known_link_waits_only_for_its_user(self, request):
        ledger, origin = self._ledger, request.origin
        versions = ledger.jobs[request.job_id]
        if versions[0].stage is not Stage.READY or origin.inline_id:
            return
        earlier = [
            it.job_id
            for it in self._links[: self._links.index(request)]
            if (it.origin.chat_id, it.origin.user_id) == (origin.chat_id, origin.user_id)
        ]
        faults = (
            it for it in ledger.faults_in(origin.chat_id) if not isinstance(it.message, Reply)
        )
        if any(
            getattr(it.message, "job_id", None) in (None, request.job_id, *earlier) for it in faults
        ):
            return
        if any(it.failure is Reason.CANCELLED for it in versions):  # It has nothing to show.
            return
        due = max([ledger.job_seconds[request.job_id][0], *map(self._wanted_until, earlier)])
        waited = ledger.first_show_seconds.get(request.job_id, inf) - due
        require(waited <= _HANDOVER_SECONDS, "fair share", f"{place_of(origin)} waited {waited} s")

    def _cancel_frees_the_downloader(self, request):
        ledger = self._ledger
        if not any(it.failure is Reason.CANCELLED for it in ledger.jobs[request.job_id]):
            return
        sharers = [it.job_id for it in self._links if it.video == request.video]
        for task in (it for it in self._tasks[request.job_id] if it not in ledger.hit):
            end = ledger.calls[task][-1]
            wanted = max(self._wanted_until(it, before=end) for it in sharers)
            late = end - max(wanted, task.began_seconds)
            require(late <= _STOP_SECONDS, "fair share", f"{request.job_id[:8]} went on {late} s")

    def _removal_stops(self, request):
        ledger = self._ledger
        if (removal := ledger.removal) is None or removal.task in ledger.hit:
            return  # The admin's update then comes again, and the next check of it is Cancel's.
        versions, done_seconds = ledger.jobs[request.job_id], removal.task.ended_seconds
        listed = ledger.count_at(ChatProfile, str(HOSTILE_ID), removal.seconds).job_ids
        if request.job_id in listed and ledger.job_seconds[request.job_id][0] > removal.seconds:
            return  # The removal came between the two writes that admit a job.
        # Another member may accept a question, and a video that was on its way may be lost.
        if not any(it.question or it.lost_media_stored_at for it in versions):
            is_stopped = self._wanted_until(request.job_id) <= done_seconds + _HANDOVER_SECONDS
            require(is_stopped, "fair share", f"{request.job_id[:8]} outlived its user's removal")

    def _wanted_until(self, job_id, *, before=inf):
        """The end of the job's last stretch of needing a download that began before that time."""
        ledger = self._ledger
        times = ledger.job_seconds[job_id]
        stretches = zip(ledger.jobs[job_id], times, [*times[1:], inf], strict=True)
        return max((b for job, a, b in stretches if job.needs_download and a < before), default=0)
