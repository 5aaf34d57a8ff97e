"""Everything that the bot says."""

from clipferry.domain.chats import MAX_OPEN_JOBS
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import Job
from clipferry.domain.links import MAX_LINKS_PER_MESSAGE
from clipferry.domain.retries import MAX_ATTEMPTS

START = "Send me a link to a video, and I'll send the video back, ready to play here."
HELP = (
    f"{START}\n\n"
    f"A message can hold up to {MAX_LINKS_PER_MESSAGE} links, and I work on up to "
    f"{MAX_OPEN_JOBS} at a time in each chat. Links in captions and behind text work too."
)
NO_LINK = "I see no link there. Send me a link to a video, or /help."
STRANGER = "This bot is private. To get access, give its operator your id: {user_id}"
LINKS_LEFT_OUT = (
    f"I take {MAX_LINKS_PER_MESSAGE} links from a message. Send the other {{count}} in a new one."
)
OUR_FAULT = "Something went wrong on my side, and I couldn't handle that. Please try again later."

FAILURES = {
    Reason.NETWORK: "I couldn't reach that site. Check the link, or try again later.",
    Reason.SITE_ERROR: "That site is having trouble. Try again later.",
    Reason.SITE_BUSY: "That site is turning requests away for now. Try again later.",
    Reason.INCOMPLETE: "The site kept sending only a part of the video. Try again later.",
    Reason.CRASHED: "Something went wrong on my side, and I couldn't get that video.",
    Reason.UNSUPPORTED: "I found no video at that link, or its site is not supported.",
    Reason.PRIVATE: "That video is private.",
    Reason.REMOVED: "That video has been removed.",
    Reason.NOT_FOUND: "The site says that this link was not found. Check it for typos.",
    Reason.BLOCKED: "That site refuses this bot, or wants a login.",
    Reason.FORBIDDEN_ADDRESS: "That link leads to a private address, which I don't open.",
    Reason.LIVE: "That is a live stream. Send the link again when it has ended.",
    Reason.PLAYLIST: "That is a whole playlist or channel. Send a link to one video.",
    Reason.TOO_LARGE: "That video is too large to send.",
    Reason.TOO_SLOW: "That video takes too long to get.",
    Reason.UNPLAYABLE: "What that link gave me is not a video that I can play.",
    Reason.EXTRACTOR_BROKEN: "That site has changed, and I can't read it yet. Try again in a day.",
    Reason.UNDELIVERABLE: "I got the video, but Telegram wouldn't take it. Try again later.",
    Reason.NO_RIGHTS: "I'm not allowed to send videos in this chat.",
    Reason.TOO_MANY_JOBS: (
        f"I'm already working on {MAX_OPEN_JOBS} links here, so I left some out. "
        "Send them again when these have arrived."
    ),
}


def status_text(job: Job) -> str | None:
    """What the chat should say of a job that has no video to show. None is silence."""
    if job.failure is not None:
        # Most links in a group were never meant for the bot.
        is_chatter = not job.origin.is_private and job.failure is Reason.UNSUPPORTED
        return None if is_chatter else FAILURES[job.failure]
    if not job.origin.is_private:
        return None
    if job.current_attempt > 1:
        return f"That didn't work, retrying, attempt {job.current_attempt} of {MAX_ATTEMPTS}…"
    return "Getting the video…"
