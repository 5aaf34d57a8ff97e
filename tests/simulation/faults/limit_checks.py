"""The limits on links, bytes and time: each holds, each refusal is earned, and each is told.

A refused link is not charged, and an accepted one is charged once. A user pays for what their
attempts took, and no attempt starts on a spent share. A day's bytes stay within the share, one
download, and 300 MB for each lane. The exceptions stand beside each check.
"""

from collections import Counter, defaultdict
from math import inf

from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.shares import Usage
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.lanes import MAX_OPEN_JOBS
from clipferry.domain.links.urls import looks_like_video
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from tests.simulation.faults.crowd import HOSTILE_ID
from tests.simulation.faults.ledger import LIMITS, day_of
from tests.simulation.faults.promises import require
from tests.simulation.faults.share_checks import LANES
from tests.simulation.faults.story import place_of

_NOTICES = {explanation(it, words_for(None)): it for it in LIMITS}
_OVERHEAD_SECONDS = 2  # Each attempt pays this for the waits and messages around it.
_UNSEEN_BYTES = 300_000_000  # What an attempt fetches until it has saved, and another has looked.


class LimitChecks:
    def __init__(self, world, story, ledger):
        self._world, self._ledger, self._deployment = world, ledger, world.deployment
        self._links = [it for it in story.requests.values() if ledger.jobs.get(it.job_id)]
        self._share = world.steps.downloader.share
        self._attempts = defaultdict(lambda: defaultdict(list))
        """By user and task, the requests to the sites."""
        for it in world.sites.requests:
            user_id = ledger.jobs[it.task.message.job_id][0].origin.user_id
            self._attempts[user_id][it.task].append(it)

    def run(self):
        self._each_link_is_charged_once()
        for request in self._links:
            self._is_refused_if_and_only_if_over(request)
        self._refusals_are_told_once()
        for user_id, attempts in self._attempts.items():
            self._usage_is_charged(user_id, attempts)
            self._usage_is_bounded(user_id, attempts)

    def _each_link_is_charged_once(self):
        ledger, latest = self._ledger, {}
        for (kind, key), versions in ledger.counts.items():
            for _, profile in versions if kind is ChatProfile else ():
                references = profile.charges.references if profile.charges else ()
                require(len({*references}) == len(references), "no duplicates", f"{key} paid twice")
                is_within = len(references) <= self._deployment["DailyLinks"]
                require(is_within, "limits", f"{key} went over their links")
                latest[int(key), profile.charges and profile.charges.day] = references
        paid = {(user_id, it) for (user_id, _), references in latest.items() for it in references}
        for request in self._links:
            job, origin = ledger.jobs[request.job_id][0], request.origin
            is_paid = (origin.user_id, job.reference) in paid
            if job.failure not in LIMITS:
                require(is_paid, "limits", f"{job.reference} was not charged")
            # An update that a fault cut short may be refused when it comes again.
            elif not (ledger.faults_of_update(origin) or ledger.jobs[job.id][-1].round > 1):
                require(not is_paid, "limits", f"{job.reference} was refused, yet charged")

    def _is_refused_if_and_only_if_over(self, request):
        ledger, job_id, previous = self._ledger, request.job_id, None
        for job, seconds in zip(ledger.jobs[job_id], ledger.job_seconds[job_id], strict=True):
            if job.failure in LIMITS and job.failure is not previous:
                is_over = self._is_over(job, seconds)
                require(is_over, "limits", f"{place_of(job.origin)} did not earn {job.failure}")
            previous = job.failure
        job, began = ledger.jobs[job_id][0], ledger.creators[job_id].began_seconds
        if job.needs_download:
            is_spent = self._is_budget_spent(began) or self._is_share_spent(job, began)
            require(not is_spent, "limits", f"{job.reference} was let in with nothing left")
        if job.failure not in LIMITS and not job.question:
            now = ledger.job_seconds[job_id][0]
            is_within = self._open_beside(
                job, now, now, of=lambda it: not it.question and it.round == 1
            )
            require(is_within < MAX_OPEN_JOBS, "limits", f"{job.reference} is one too many")

    def _is_over(self, job, seconds):
        ledger, user_id = self._ledger, job.origin.user_id
        if job.failure is Reason.QUOTA:
            profile = ledger.count_at(ChatProfile, str(user_id), seconds)
            return len(profile.charged_on(day_of(seconds))) >= self._deployment["DailyLinks"]
        if job.failure is Reason.BUDGET:
            uploaded = sum(size for at, size in ledger.uploaded if at <= seconds)
            return 0 < self._deployment["DailyBytes"] <= uploaded
        if job.failure is Reason.SHARE_SPENT:
            # A running attempt stops on bytes that a fault may then keep it from saving.
            attempts = self._attempts.get(user_id, {}).items()
            taken = sum(self._bytes_of(it) for task, it in attempts if task.began_seconds < seconds)
            return self._is_share_spent(job, seconds) or 0 < self._share.size_bytes <= taken
        began = ledger.creators[job.id].began_seconds
        return self._open_beside(job, began, seconds) >= MAX_OPEN_JOBS

    def _open_beside(self, job, first_seconds, last_seconds, *, of=lambda it: True):
        """How many other jobs of its user in its chat were open at some moment of that time."""
        ledger, count = self._ledger, 0
        for job_id, versions in ledger.jobs.items():
            origin = versions[0].origin if versions and job_id != job.id else None
            if origin and (origin.chat_id, origin.user_id) == (
                job.origin.chat_id,
                job.origin.user_id,
            ):
                times = ledger.job_seconds[job_id]
                count += any(
                    it.is_open
                    and it.failure not in LIMITS
                    and of(it)
                    and a <= last_seconds
                    and first_seconds <= b
                    for it, a, b in zip(versions, times, [*times[1:], inf], strict=True)
                )
        return count

    def _is_budget_spent(self, seconds):
        day = self._ledger.count_at(DailyTotals, str(day_of(seconds)), seconds)
        return day is not None and 0 < self._deployment["DailyBytes"] <= day.bytes_uploaded

    def _is_share_spent(self, job, seconds):
        usage = self._ledger.count_at(Usage, f"{job.origin.user_id}:{day_of(seconds)}", seconds)
        return usage is not None and (
            0 < self._share.size_bytes <= usage.size_bytes
            or 0 < self._share.seconds <= usage.seconds
        )

    def _refusals_are_told_once(self):
        """A message hears of each limit once, and a group once for each member and period."""
        ledger, owed, told, spare = self._ledger, defaultdict(set), Counter(), Counter()
        commanded = {
            it.origin.post for it in self._links if ledger.jobs[it.job_id][0].wish.is_commanded
        }

        required = set()

        def audience(origin):
            is_own = origin.is_private or origin.post in commanded
            return origin.post if is_own else (origin.chat_id, origin.user_id)

        for request in (it for it in self._links if not it.origin.inline_id):
            first, last = ledger.jobs[request.job_id][0], ledger.jobs[request.job_id][-1]
            is_own = audience(request.origin) == request.origin.post
            job = first if first.is_done else last
            if first.is_done or (last.failure in LIMITS and not (is_own or last.status)):
                is_hourly = job.failure is Reason.TOO_MANY_JOBS
                at = job.created_at
                period = (at.date(), at.hour if is_hourly else looks_like_video(job.url))
                owed[audience(request.origin), job.failure].add(None if is_own else period)
                is_removed = ledger.removal and request.origin.user_id == HOSTILE_ID
                # An update that a fault cut short is not served again once its user is removed.
                if not (is_removed and ledger.faults_of_update(request.origin)):
                    required.add((audience(request.origin), job.failure))
        for it in ledger.showings:
            if it.job_id is None and (reason := _NOTICES.get(it.words)):
                told[audience(it.origin), reason] += 1
                spare[audience(it.origin), reason] += it in ledger.in_doubt
        for key in {*owed, *told}:
            most = len(owed[key]) + spare[key]
            require(told[key] <= most, "no duplicates", f"{key} was told {told[key]} times")
            require(told[key] or key not in required, "nothing lost", f"{key} was not told")

    def _usage_is_charged(self, user_id, attempts):
        ledger = self._ledger
        days = [
            versions[-1][1]
            for (kind, key), versions in ledger.counts.items()
            if kind is Usage and key.startswith(f"{user_id}:")
        ]
        size_bytes, seconds = sum(it.size_bytes for it in days), sum(it.seconds for it in days)
        # A fault may keep an attempt from saving, and a lost reply makes it save the same again.
        sound = {task: it for task, it in attempts.items() if task not in ledger.hit}
        least_bytes = sum(map(self._bytes_of, sound.values()))
        least_seconds = sum(it[-1].seconds - it[0].seconds for it in sound.values())
        require(size_bytes >= least_bytes, "limits", f"{user_id} paid for {size_bytes} bytes")
        require(seconds >= least_seconds, "limits", f"{user_id} paid for {seconds} s")
        repeats = Counter(it.task for it in ledger.faults if it.kind == "lost_reply")
        most_bytes = sum(self._bytes_of(it) * (1 + repeats[task]) for task, it in attempts.items())
        most_seconds = sum(
            (task.ended_seconds - task.began_seconds + _OVERHEAD_SECONDS) * (1 + repeats[task])
            for task in ledger.link_holders
            if ledger.jobs[task.message.job_id][0].origin.user_id == user_id
        )
        require(size_bytes <= most_bytes, "limits", f"{user_id} overpaid: {size_bytes} bytes")
        require(seconds <= most_seconds, "limits", f"{user_id} overpaid: {seconds} s")

    def _usage_is_bounded(self, user_id, attempts):
        ledger, deployment, taken = self._ledger, self._deployment, Counter()
        for task, requests in attempts.items():
            job = ledger.jobs[task.message.job_id][0]
            is_spent = self._is_share_spent(job, task.began_seconds)
            require(not is_spent, "limits", f"{job.reference} began with its share spent")
            if task not in ledger.hit:  # The others may not have seen what it could not save.
                taken[day_of(task.began_seconds)] += self._bytes_of(requests)
        if self._share.size_bytes and taken:
            unseen = LANES[deployment.parameters["Scale"]] * _UNSEEN_BYTES
            most = self._share.size_bytes + deployment["MaxDownloadBytes"] + unseen
            require(max(taken.values()) <= most, "limits", f"{user_id} took {taken}")

    def _bytes_of(self, requests):
        sessions = {it.session for it in requests}
        return sum(max(it.bytes_received, self._ledger.stored_bytes[it]) for it in sessions)
