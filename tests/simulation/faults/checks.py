"""The design's promises. Each exception names the fault that forces it, and covers no more.

1. Nothing is lost. Within 30 calm minutes each request has its whole video, or a reason that its
   site, its routes, a limit, a press, /remove or enough faults account for. A link's jobs share
   their attempts, and so their faults, and an outage of any length counts as one fault. There is no
   dead letter, no job is given up as stalled, and an acknowledged Cancel or Decline holds.

   A job whose message was lost waits for the sweep, as do the known links behind it. An unanswered
   question lapses, and so does a broadcast's draft in a day's outage. A removed user's link may get
   no job. An outage of the table hides the home downloaders' heartbeats, so a link may fail as if
   none were online. An album loses an item that fails on the last attempt.

2. Duplicates are harmless. Each reply, file and broadcast arrives once, and a Retry starts one
   round. No status message, question, reaction or running broadcast panel is left.

   One more copy is allowed for each new message that a fault kept from being recorded, or that a
   frozen sender sent. After a vanished blob, a video's parts start over, and an unrecorded edit is
   sent again.

3. Order holds for the first replies in a private chat, and for command replies and each user's
   videos in a group. A lost message and the known links behind it are excepted, and in a group so
   is a video that was confirmed or fetched again.

4. No chat waits. A command is answered in 1.5 s, plus 2.5 s for each of its chat's earlier sends,
   and no worker or sender idles for 2 s. The clocks' skew is added to both. A fault in that chat or
   on a video that it shares is excused, and so is the time in which every worker or sender is busy.

5. Work is done once: one resolve a link, one fetch a video, one upload a media group.

   Work may be repeated if a fault hit its function, or its site turned its session away. Outages
   may add two more, which makes three fetches at most. One more is allowed for each Cancel, spent
   share, lapsed refusal, Retry of a video that was too large, vanished blob, dead file_id, question
   or fallen lease holder that forces it. A failing link has its attempts, each over the routes that
   might help. A link that waited for a blob is resolved again if the blob proved too large, or
   after an hour's pause or outage.

6. No call exceeds Telegram's limits, and none is made while a 429 lasts. The exceptions are a
   frozen sender, a skew over 0.1 s, and a 429 that a fault kept from being recorded.
"""

from collections import Counter, defaultdict
from itertools import pairwise, takewhile
from math import inf

from clipferry.domain.broadcasts import DRAFT_LIFETIME, Broadcast, Control, Phase
from clipferry.domain.chat.buttons import Verb
from clipferry.domain.chat.pacing import MAX_SKEW_SECONDS
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import QUESTION_LIFETIME
from clipferry.domain.jobs.retries import MAX_ATTEMPTS, MAX_DELIVERY_ATTEMPTS, MAX_UNANSWERED_SENDS
from clipferry.domain.leases import PENDING_LIFETIME
from clipferry.domain.links.sites import host_of
from clipferry.domain.media.results import BRIEF_LIFETIME
from clipferry.domain.routes.traffic import LONGEST_OWN_PAUSE, LONGEST_PAUSE
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from tests.simulation.faults.crowd import HOSTILE_ID
from tests.simulation.faults.ledger import LIMITS
from tests.simulation.faults.network import KNOWN_HOST
from tests.simulation.faults.promises import require
from tests.simulation.faults.story import STORAGE_CHAT_ID, SUBSCRIBERS, place_of
from tests.simulation.world.kernel import EPOCH_SECONDS

_ANSWER_SECONDS = 1.5
_SECONDS_PER_OWN_SEND = 2.5  # Its slot, its upload, and a deferral's whole seconds.
_LONGEST_IDLING_SECONDS = 2
_IN_FLIGHT_SECONDS = 0.12  # Until a 429 is on record for the other senders.
_DOWNLOADERS = ("downloads", "home")
_SILENT_IN_GROUPS = (Reason.NOT_VIDEO, Reason.CANCELLED, Reason.DECLINED)


def _cuts_tried(video, links):
    """A limit on parts that bars the best cut takes a fetch of its own, as no source is kept."""
    if video.kind != "parts":
        return 1
    return len({min(it.max_parts, len(video.pieces)) for it in links})


def _lapses(works):
    """How often a refusal may have been forgotten before a late job came to see it."""
    count, since = 0, works[0].seconds if works else 0
    for work in works:
        if work.seconds - since >= BRIEF_LIFETIME.seconds - 10:
            count, since = count + 1, work.seconds
    return count


class Checks:
    def __init__(self, world, story, ledger, network, homes, outages, skew_seconds):
        self._network, self._homes, self._outages = network, homes, outages
        self._world, self._story, self._ledger = world, story, ledger
        self._skew_seconds = skew_seconds
        self._requests = [it for it in story.requests.values() if not self._came_too_late(it)]
        self._links = [it for it in self._requests if it.video]
        self._showings = defaultdict(list)
        for showing in ledger.showings:
            if showing.origin.chat_id != STORAGE_CHAT_ID:
                self._showings[showing.job_id or showing.origin.post].append(showing)

    def run(self):
        require(not self._world.dead_letters, "nothing lost", "a dead letter")
        for request in self._requests:
            self._ends_once(request)
        require(not self._world.telegram.reactions, "nothing hangs", "a reaction is left")
        self._broadcast_arrives_once()
        self._order_holds()
        self._nobody_waits()
        self._work_is_done_once()
        self._limits_hold()

    def _came_too_late(self, request):
        """Its user had been removed by the time that the bot got to it."""
        is_removed = self._ledger.removal and request.origin.user_id == HOSTILE_ID
        return is_removed and not self._ledger.jobs.get(request.job_id)

    def _has_waited(self, span):
        """Whether an outage or a pause lasted that long."""
        return any(it.length_seconds >= span.total_seconds() for it in self._outages.spells)

    # 1 and 2

    def _ends_once(self, request):
        ledger, origin, name = self._ledger, request.origin, place_of(request.origin)
        chat = self._world.telegram.chats[origin.inline_id or origin.chat_id]
        showings = self._showings[request.job_id or origin.post]
        message_ids = {0} if origin.inline_id else {it.message_id for it in showings}
        standing = [it for it in chat.values() if it.id in message_ids]
        pieces = Counter(ledger.piece_in(it) for it in standing)  # None counts the texts.
        # Deleting the first of two copies would not undo the second one's notification.
        taken_back = (it for it in showings if it.message_id not in chat)
        deleted = Counter(piece for piece, _ in {(it.piece, it.message_id) for it in taken_back})
        del deleted[None]
        spare = Counter(it.piece for it in showings if it in ledger.in_doubt)
        wanted = self._outcome(request, standing, pieces) if request.video else Counter([None])
        require(not wanted - pieces, "nothing lost", f"{name} lacks {wanted - pieces}")
        if request.video and len(request.pieces) > 1:
            versions = ledger.jobs[request.job_id]
            # A video that is fetched again may be cut elsewhere, so its parts start over.
            for before, after in pairwise(versions):
                if before.parcels_sent > after.parcels_sent:
                    spare.update(request.pieces[: before.parcels_sent])
            if versions[-1].failure:  # The parts that went before the failure stay in the chat.
                spare.update(request.pieces[: versions[-1].parcels_sent])
        if request.video and any(it.lost_media_stored_at for it in ledger.jobs[request.job_id]):
            # An edit that we could not record is harmless to repeat, but not once its blob is gone.
            edits = (it for it in showings if it.piece and not it.is_new)
            spare.update(it.piece for it in edits if it.task in ledger.hit)
        extra = pieces + deleted - wanted - spare
        require(not extra[None] or not request.video, "nothing hangs", f"a status under {name}")
        require(not extra, "no duplicates", f"{name} has too many of {extra}")

    def _outcome(self, request, standing, pieces):
        """Holds a link's end to what can account for it, and returns what its chat should hold."""
        origin, name = request.origin, place_of(request.origin)
        require(self._ledger.jobs[request.job_id], "nothing lost", f"{name} has no job")
        job, answers = self._ledger.jobs[request.job_id][-1], self._world.telegram.answers
        for verb, reason in ((Verb.CANCEL, Reason.CANCELLED), (Verb.DECLINE, Reason.DECLINED)):
            # No toast tells the user that the press has worked.
            has_worked = any(answers.get(it.query_id, "") is None for it in request.pressed(verb))
            if has_worked and not request.pressed(Verb.RETRY):
                require(job.failure is reason, "buttons hold", f"{name} went on after {verb}")
        rounds = {it.action.number for it in request.pressed(Verb.RETRY)}
        require(job.round <= 1 + len(rounds), "no duplicates", f"{name} was retried too often")
        require(job.failure or job.media, "nothing lost", f"{name} ended with no result")
        if not request.video.failure:
            attempts = max(it.attempts for it in self._ledger.jobs[request.job_id])
            # A 429 that outlasts its patience counts as an attempt, and so does a dead proxy.
            refusals = self._refusals(request, Reason.SITE_BUSY, Reason.PROXY_FAILED)
            faults = len(self._ledger.faults_of(request.job_id)) + refusals
            require(attempts <= 1 + faults, "work once", f"{name} took {attempts} attempts")
        if job.failure is None and job.media.items_failed:  # The caption says so.
            require(self._has_used_attempts(request), "nothing lost", f"{name} lacks an item")
            files = (self._ledger.stored[it.key] for it in job.media.files)
            return Counter(list(files)[: 1 if origin.inline_id else None])
        if job.failure is None:
            require(request.pieces, "limits", f"{name} got more parts than it allows")
            return Counter(request.pieces)
        require(self._is_earned(request, job), "nothing lost", f"{name}: {job.failure}")
        line = explanation(job.failure, words_for(None))
        if any(it.text.words.startswith(line) for it in standing):
            return Counter([None])
        if job.failure in LIMITS and not job.status:  # One notice stands for several links.
            return Counter()
        may_be_an_article = host_of(job.url) != KNOWN_HOST and not job.is_video
        is_minor = job.failure in _SILENT_IN_GROUPS or may_be_an_article
        may_be_silent = not origin.is_private and is_minor
        require(may_be_silent, "nothing lost", f"{name} was not told of {job.failure}")
        return Counter()

    def _is_earned(self, request, job):
        reason, faults = job.failure, self._ledger.faults_of(request.job_id)
        hits = Counter(it.task.name for it in faults if it.task is not None)
        deliveries = hits["outbound"] + self._ledger.count("vanished_blob")
        answers = request.pressed(Verb.ACCEPT) + request.pressed(Verb.DECLINE)
        is_new_id_dead = self._ledger.count("dead_file_id") >= 2
        if self._ledger.removal:  # The bot rightly ignores a removed user's answer.
            answers = [it for it in answers if it.origin.user_id != HOSTILE_ID]
        asked_at = job.question and job.question.until - QUESTION_LIFETIME
        if reason in LIMITS:  # The checks of the limits hold these to account.
            return True
        if reason is request.video.failure or reason in self._route_failures(request):
            return True
        return {
            Reason.SITE_BUSY: self._has_used_attempts(request)
            or self._is_always_busy(request)
            or self._has_waited_on_a_site_that_serves_nobody(request),
            Reason.TOO_MANY_PARTS: not request.pieces,
            Reason.CANCELLED: request.pressed(Verb.CANCEL)
            or (self._ledger.removal and request.origin.user_id == HOSTILE_ID),
            Reason.DECLINED: request.pressed(Verb.DECLINE),
            Reason.UNANSWERED: asked_at and all(it.at < asked_at for it in answers),
            # It is named first, even if the route beside it was the one that failed by chance.
            Reason.PROXY_FAILED: self._has_used_attempts(request)
            and self._refusals(request, reason),
            Reason.NETWORK: self._has_used_attempts(request),
            Reason.CRASHED: self._has_used_attempts(request),
            Reason.UNDELIVERABLE: deliveries >= MAX_DELIVERY_ATTEMPTS or is_new_id_dead,
            Reason.UNCONFIRMED: hits["outbound"] >= MAX_UNANSWERED_SENDS,
        }.get(reason)

    def _has_used_attempts(self, request):
        """All who wait for a link share its attempts, and so each other's faults."""
        faults = (it for job_id in self._sharers(request) for it in self._ledger.faults_of(job_id))
        hits = sum(it.task is not None and it.task.name in _DOWNLOADERS for it in faults)
        hits += self._refusals(request, Reason.SITE_BUSY)
        if self._route_failures(request):  # Only then can a dead proxy be the end of an attempt.
            hits += self._refusals(request, Reason.PROXY_FAILED)
        return hits >= (1 if request.video.failure else MAX_ATTEMPTS)

    def _sharers(self, request):
        return {it.job_id for it in self._links if it.url == request.url}

    def _refusals(self, request, *reasons):
        """How many of its link's requests were turned away for these reasons."""
        job_ids, requests = self._sharers(request), self._world.sites.requests
        return sum(it.refusal in reasons and it.task.message.job_id in job_ids for it in requests)

    def _route_failures(self, request):
        since = min(it.seconds for it in self._links if it.url == request.url)
        has_home = self._homes.has_steady_home(since, self._ledger.job_seconds[request.job_id][-1])
        return self._network.route_failures(request.url, has_home=has_home)

    def _is_always_busy(self, request):
        hosts = map(host_of, (request.url, request.video.urls[0]))
        return any(self._world.sites.servers[it].most_at_once == 0 for it in hosts)

    def _has_waited_on_a_site_that_serves_nobody(self, request):
        """Other links' 429s then end a job without a visit of its own: see Traffic.is_hopeless."""
        host, ended = host_of(request.video.urls[0]), self._ledger.job_seconds[request.job_id][-1]
        visits = [
            it for it in self._world.sites.requests if it.host == host and it.seconds <= ended
        ]
        refused = takewhile(lambda it: it.refusal, reversed(visits))
        if not (busy := [it.seconds for it in refused if it.refusal is Reason.SITE_BUSY]):
            return False
        asked_seconds = self._world.sites.servers[host].retry_after_seconds
        paused_until = max(busy) + max(asked_seconds, LONGEST_OWN_PAUSE.total_seconds())
        return paused_until - max(min(busy), request.seconds) > LONGEST_PAUSE.total_seconds()

    def _broadcast_arrives_once(self):
        if self._story.broadcast is None:
            return
        world = self._world
        stored = [it for it in world.table.records.values() if isinstance(it, Broadcast)]
        if stored[0].phase is Phase.DRAFT and self._has_waited(DRAFT_LIFETIME):
            return  # The draft had lapsed by the time that the admin could confirm it.
        require([it.phase for it in stored] == [Phase.DONE], "nothing lost", "the broadcast")
        panel = world.telegram.chats[stored[0].panel.chat_id][stored[0].panel.message_id]
        controls = [it.action.number for row in panel.text.rows for it in row]
        require(controls == [Control.REPORT], "nothing hangs", "the broadcast's panel")
        for chat_id in SUBSCRIBERS:
            copies = len(world.telegram.chats[chat_id])
            spare = sum(it.origin.chat_id == chat_id for it in self._ledger.in_doubt)
            require(copies, "nothing lost", f"{chat_id} got no broadcast")
            require(copies <= 1 + spare, "no duplicates", f"{chat_id} got {copies} broadcasts")

    # 3

    def _order_holds(self):
        lines = defaultdict(list)
        for request in self._requests:
            origin = request.origin
            shown = [it for it in self._showings[request.job_id or origin.post] if it.is_new]
            if origin.inline_id or self._ledger.has_lost_message(request.job_id or ""):
                continue
            if origin.is_private or not request.video:
                lines[origin.chat_id] += [(it.message_id, origin) for it in shown[:1]]
            elif not any(
                it.question or it.lost_media_stored_at for it in self._ledger.jobs[request.job_id]
            ):
                videos = [(it.message_id, origin) for it in shown if it.piece]
                lines[origin.chat_id, origin.user_id] += videos[:1]
        for line in lines.values():
            for (first, a), (second, b) in pairwise(line):
                require(first < second, "order", f"{place_of(b)} overtook {place_of(a)}")

    # 4

    def _nobody_waits(self):
        ledger = self._ledger
        for task, times in ledger.calls.items():
            if task.name in ("updates", "outbound") and task not in ledger.frozen:
                idle_seconds = max((b - a for a, b in pairwise(times)), default=0)
                limit = _LONGEST_IDLING_SECONDS + self._skew_seconds
                require(idle_seconds <= limit, "no waiting", f"{task.name} idled {idle_seconds} s")
        for request in self._requests:
            chat_id = request.origin.chat_id
            # A chat's own videos may wait for another's upload of the same bytes.
            shared = {it.video for it in self._links if it.origin.chat_id == chat_id}
            is_hit = any(ledger.faults_of(it.job_id) for it in self._links if it.video in shared)
            if request.video or ledger.faults_in(chat_id) or is_hit:
                continue
            answered = self._showings[request.origin.post][0].seconds
            own = sum(
                it.origin.chat_id == chat_id for it in ledger.showings if it.seconds < answered
            )
            limit = _ANSWER_SECONDS + own * _SECONDS_PER_OWN_SEND + 2 * self._skew_seconds
            waited = answered - request.seconds - ledger.full_seconds(request, answered)
            require(waited <= limit, "no waiting", f"{place_of(request.origin)} took {waited} s")

    # 5

    def _work_is_done_once(self):
        ledger = self._ledger
        require(not ledger.trespasses, "work once", f"a lease was ignored: {ledger.trespasses}")

        refusals = [it for it in self._world.sites.requests if it.refusal]
        refused_sessions = {it.session for it in refusals}
        fallen_holders = ledger.blob_holders & (ledger.hit | {it.task for it in refusals})

        def at_most(works, most, what):
            # What a function had done when a fault hit it may have to be done again.
            # So may what a session had done when its site turned it away.
            sound = [
                it
                for it in works
                if it.task not in ledger.struck and it.session not in refused_sessions
            ]
            # However long an outage lasts, it may cost only what two of the three attempts did.
            most += min(sum(it.task in ledger.hit for it in sound), MAX_ATTEMPTS - 1)
            require(len(sound) <= most, "work once", f"{len(sound)} {what}")

        for video in dict.fromkeys(it.video for it in self._links):
            links = [it for it in self._links if it.video == video]
            histories = [ledger.jobs[it.job_id] for it in links]
            faults = Counter(it.kind for link in links for it in ledger.faults_of(link.job_id))
            # A Cancel, a spent share or a question stops a download, which then leaves nothing.
            cancels = sum(
                len(
                    {
                        it.round
                        for it in jobs
                        if it.failure in (Reason.CANCELLED, Reason.SHARE_SPENT)
                    }
                )
                for jobs in histories
            )
            questions = sum(len({it.round for it in jobs if it.question}) for jobs in histories)
            rounds = sum(jobs[-1].round for jobs in histories)
            # Retry ignores a remembered refusal, so it fetches a video that was too large again.
            too_large = [
                (jobs[-1].round, {it.round for it in jobs if it.failure is Reason.TOO_MANY_PARTS})
                for jobs in histories
            ]
            retries = sum(len(refused - {last}) for last, refused in too_large)
            fetches = _cuts_tried(video, links) + faults["vanished_blob"] + cancels + retries
            # Whoever waited for a blob that never came has to resolve again. So does one whose blob
            # proved too large, since a smaller rendition might fit.
            job_ids = {it.job_id for it in links}
            fallen = sum(it.message.job_id in job_ids for it in fallen_holders)
            if any(refused for _, refused in too_large):
                fallen += 1
                fetches += _lapses(ledger.fetches[video.urls[0], 0])
            # A link forgets which blob it waited for, if its job is held up for too long.
            fallen += len({it.url for it in links}) > 1 and self._has_waited(PENDING_LIFETIME)
            for url in video.urls:
                works, most = ledger.resolves[url], fetches + questions + fallen
                lapses = _lapses(works)
                if video.failure and video.failure.is_lasting:
                    most += rounds - len(links) + lapses
                elif video.failure:
                    most = min(self._runs_of(url) + cancels + lapses, rounds) * self._tries_at(
                        video
                    )
                at_most(works, most, f"resolves of {url}")
            for index in (0, 1):
                at_most(
                    ledger.fetches[video.urls[0], index], fetches, f"fetches of {video.urls[0]}"
                )
            for labels, works in ledger.uploads.items():
                if labels[0] in video.pieces + video.reduced_pieces:
                    at_most(works, 1 + faults["dead_file_id"], f"uploads of {labels}")

    def _tries_at(self, video):
        """Each route is tried for a post that is blocked, and each proxy for one that errs."""
        routes = self._network.routes(host_of(video.urls[0]))
        if video.failure is not Reason.BLOCKED:
            return MAX_ATTEMPTS * min(len(routes), 1 + sum("://" in it for it in routes))
        # Another route's passing failure earns the link its further attempts.
        may_pass = any(it.refusal and it.refusal.is_transient for it in self._world.sites.requests)
        return len(routes) * (MAX_ATTEMPTS if may_pass or self._ledger.count("site_error") else 1)

    def _runs_of(self, url):
        """A failing link starts afresh only for a round that began after it had been refused."""
        ledger, rounds = self._ledger, {}
        for job_id in {it.job_id for it in self._links if it.url == url}:
            for job in ledger.jobs[job_id]:
                rounds[job_id, job.round] = job.created_at.timestamp() - EPOCH_SECONDS
        first_end = ledger.first_refusal_seconds.get(url, inf) - self._skew_seconds
        return 1 + sum(began >= first_end for began in rounds.values())

    # 6

    def _limits_hold(self):
        ledger = self._ledger
        # A frozen sender uses its slot late, and the limiter allows for only so much skew.
        if not ledger.frozen and self._skew_seconds <= MAX_SKEW_SECONDS:
            require(not self._world.telegram.floods, "limits", "a call went over Telegram's limit")
        for chat_id, flood, until in ledger.floods:
            if flood.task in ledger.hit:
                continue  # The 429 may never have been recorded.
            for called, call in ledger.paced_calls:
                is_later = ledger.calls[call.task][0] > flood.seconds + _IN_FLIGHT_SECONDS
                is_early = is_later and call.seconds < until - self._skew_seconds
                require(
                    called != chat_id or not is_early, "limits", f"{chat_id}: 429 not waited out"
                )
