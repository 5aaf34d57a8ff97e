"""Everything that the bot says."""

from clipferry.domain.chats import MAX_OPEN_JOBS
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import Job
from clipferry.domain.links import MAX_LINKS_PER_MESSAGE
from clipferry.domain.media import Media
from clipferry.domain.retries import MAX_ATTEMPTS

START = "Send me a link to a video, and I'll send the video back, ready to play here."
HELP = (
    f"{START}\n\n"
    f"A message can hold up to {MAX_LINKS_PER_MESSAGE} links, and I work on up to "
    f"{MAX_OPEN_JOBS} at a time in each chat. Links in captions and behind text work too.\n\n"
    "/audio LINK: only the sound\n"
    "/clip LINK 1:05-1:30: only that part\n"
    "/file LINK: the untouched original\n"
    "Each also works as a reply to a message with a link."
)
AUDIO_USAGE = "Send /audio with a link, or as a reply to a message with one."
FILE_USAGE = "Send /file with a link, or as a reply to a message with one."
CLIP_USAGE = (
    "Send /clip with a link, or as a reply to one, and a start and a later end: "
    "1:05-1:30, 65-90 or 1m5s-1m30s."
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
    Reason.NOT_VIDEO: "That is not a video, but an article, a photo or a slideshow.",
    Reason.REGION: "That video is not available in the country where this bot runs.",
    Reason.AGE: "That video is age-restricted, and its site shows it only after a login.",
    Reason.DRM: "That video is copy-protected (DRM), so I can't get it.",
    Reason.BARRED: "This bot's operator has switched that site off.",
    Reason.TELEGRAM_LINK: "That is a link within Telegram, not a video.",
    Reason.NO_SOUND: "That video has no sound.",
    Reason.CLIP_PAST_END: "That video ends before your clip starts.",
    Reason.TOO_LONG: "That video is too long to send. Ask for a part of it with /clip.",
    Reason.COOKIES_EXPIRED: "That site wants a login, and mine has expired. Tell my operator.",
    Reason.OPERATOR_ONLY: "That video needs a login, which only this bot's operator may use.",
    Reason.REMOVED: "That video has been removed.",
    Reason.NOT_FOUND: "The site says that this link was not found. Check it for typos.",
    Reason.BLOCKED: "That site refuses this bot, or wants a login.",
    Reason.FORBIDDEN_ADDRESS: "That link leads to a private address, which I don't open.",
    Reason.LIVE: "That is a live stream. Send the link again when it has ended.",
    Reason.PLAYLIST: "That is a whole playlist or channel. Send a link to one video.",
    Reason.TOO_LARGE: "That video is too large to send. Try /clip for a part, or /audio.",
    Reason.TOO_SLOW: "That video takes too long to get. Try /clip for a part, or /audio.",
    Reason.UNPLAYABLE: "What that link gave me is not a video that I can play.",
    Reason.EXTRACTOR_BROKEN: "That site has changed, and I can't read it yet. Try again in a day.",
    Reason.UNDELIVERABLE: "I got the video, but Telegram wouldn't take it. Try again later.",
    Reason.NO_RIGHTS: "I'm not allowed to send videos in this chat.",
    Reason.TOO_MANY_JOBS: (
        f"I'm already working on {MAX_OPEN_JOBS} links here, so I left some out. "
        "Send them again when these have arrived."
    ),
}


_NOT_FOR_US = (Reason.UNSUPPORTED, Reason.NOT_VIDEO, Reason.TELEGRAM_LINK)


def caption_notes(media: Media, parcel_index: int) -> tuple[str, ...]:
    """The lines under the title. What holds for the whole post is said once."""
    file = media.parcels[parcel_index].files[0]
    notes = [f"Part {file.part} of {file.parts}"] if file.parts > 1 else []
    if parcel_index == 0:
        about_the_post = (
            (media.is_reduced, "Quality reduced to fit."),
            (media.videos_past_limit, "Videos left out, past the first ten: {count}."),
            (media.photos_left_out, "Photos left out: {count}."),
            (media.items_failed, "Items that I couldn't get: {count}."),
        )
        notes += [text.format(count=count) for count, text in about_the_post if count]
    return tuple(notes)


def status_text(job: Job) -> str | None:
    """What the chat should say of a job that has no video to show. None is silence."""
    if job.failure is not None:
        # Most links in a group were never meant for the bot.
        is_chatter = not job.origin.is_private and job.failure in _NOT_FOR_US
        return None if is_chatter else f"{FAILURES[job.failure]} (ref {job.reference})"
    if not job.origin.is_private:
        return None
    if job.current_attempt > 1:
        return f"That didn't work, retrying, attempt {job.current_attempt} of {MAX_ATTEMPTS}…"
    return "Getting the video…"
