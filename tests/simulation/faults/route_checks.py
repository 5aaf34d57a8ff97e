"""What the sites and the home downloaders are promised, as seen from the sites' own side.

A site is asked only over its own routes, so a home downloader never asks one that lacks `home`, and
a link is resolved and fetched over one route. `max_parallel` holds, and no download starts while a
Retry-After lasts. Within two minutes of the loss of a home downloader, each job has ended or a site
has been asked again. The exceptions stand beside each check.
"""

from collections import Counter, defaultdict

from clipferry.domain.failures import Reason
from tests.simulation.faults.promises import require

_LONGEST_LIMBO_SECONDS = 120
_SAME_MOMENT_SECONDS = 0.65  # Half a second, and what two answers' latencies differ by.
_IN_FLIGHT_SECONDS = 0.3  # Until a 429 has come back, and is on record for the other downloaders.


class RouteChecks:
    def __init__(self, world, ledger, network, homes, outages, skew_seconds):
        self._pauses = [it for it in outages.spells if it.kind == "pause"]
        self._ledger, self._network, self._homes = ledger, network, homes
        self._sites, self._skew_seconds = world.sites, skew_seconds
        self._requests = world.sites.requests

    def run(self):
        self._routes_are_kept_to()
        self._a_refusal_is_not_repeated()
        self._max_parallel_holds()
        self._retry_after_holds()
        self._a_lost_home_strands_no_job()

    def _routes_are_kept_to(self):
        taken = defaultdict(set)
        for it in self._requests:
            is_listed = it.route in self._network.routes(it.host)
            require(is_listed, "routes", f"{it.host} was asked over {it.route}")
            taken[it.session, it.host].add(it.route)
        require(all(len(it) == 1 for it in taken.values()), "routes", "a link took two routes")

    def _a_refusal_is_not_repeated(self):
        refusals = Counter((it.task, it.host, it.route) for it in self._requests if it.refusal)
        for (_, host, route), count in refusals.items():
            # An album's last attempt goes on to its second item.
            require(count <= 2, "work once", f"{host} refused one attempt often over {route}")

    def _max_parallel_holds(self):
        for request in self._requests:
            # A fault can keep a function from renewing its slot.
            sound = [it for it in (request, *request.others) if it.task not in self._ledger.hit]
            most = self._network.rule(request.host).max_parallel or len(sound)
            require(len(sound) <= most, "limits", f"{len(sound)} at once at {request.host}")

    def _retry_after_holds(self):
        ledger = self._ledger
        for busy in self._requests:
            if busy.refusal is not Reason.SITE_BUSY or busy.task in ledger.hit:
                continue  # A fault may have kept the 429 from being recorded.
            # To spare a write, the bot lets one pause stand for the 429s of the same moment.
            first_seconds = min(
                it.seconds
                for it in self._requests
                if (it.host, it.refusal) == (busy.host, busy.refusal)
                and it.seconds >= busy.seconds - _SAME_MOMENT_SECONDS
            )
            until = first_seconds + self._sites.servers[busy.host].retry_after_seconds
            for it in self._requests:
                is_later = ledger.calls[it.task][0] > busy.seconds + _IN_FLIGHT_SECONDS
                is_early = it.host == busy.host and it.seconds < until - self._skew_seconds
                require(not (is_later and is_early), "limits", f"{it.host}: 429 not waited out")

    def _a_lost_home_strands_no_job(self):
        ledger, absences = self._ledger, self._homes.absences
        if any(not it.kind.startswith("home_") for it in ledger.faults):
            return  # A message that is late, or a function that freezes, adds its own time.
        if self._pauses:
            return  # No site is asked during a pause, or until each message's wait has ended.
        for absence in absences:
            began, end = absence.seconds, absence.seconds + _LONGEST_LIMBO_SECONDS
            if any(began < it.seconds < end for it in absences):
                continue  # The two minutes start again.
            for job_id, versions in ledger.jobs.items():
                dated = list(zip(ledger.job_seconds[job_id], versions, strict=True))
                first = max((n for n, (at, _) in enumerate(dated) if at <= began), default=None)
                if first is None or not all(
                    it.needs_download for at, it in dated[first:] if at < end
                ):
                    continue
                # It may go on as the waiter of another job, for its link, its lane or a slot.
                goes_on = any(began < it.seconds < end for it in self._requests)
                require(goes_on, "no waiting", f"job {job_id[:8]} was stranded by a lost home")
