"""English."""

from clipferry.domain.broadcasts import Control, Phase
from clipferry.domain.chat.chat_profiles import AccessStatus
from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Kind
from clipferry.domain.views.wording.catalogue import Words

WORDS = Words(
    start="Send me a link to a video, and I'll send the video back, ready to play here.",
    description=(
        "Send me a link to a video or a post, and I'll send back the video or its photos, ready to "
        "watch here. Add me to a group, and I'll do the same for the links that people share."
    ),
    short_description="Send a link, and get its video or photos in the chat.",
    add_to_group="Add to a group",
    help=(
        "A message can hold up to {links} links, and I work on up to {open_jobs} at a time in"
        " each chat.\n\n"
        "Write 360p or 1:05-1:30 beside any link, for that quality or part.\n\n"
        "/video LINK: the video\n"
        "/audio or /mp3 LINK: only the sound\n"
        "/clip LINK 1:05-1:30: only that part\n"
        "/gif LINK: a looping clip, up to {gif_seconds} s\n"
        "/subs LINK [language]: the subtitles\n"
        "/file LINK: the untouched original\n"
        "/verbose LINK: the video, and how I got it\n"
        "Each also works as a reply to a message with a link.\n\n"
        "/delete, as a reply: remove a video that you asked for\n"
        "/settings: quality, captions and more\n"
        "/forget: delete what I hold about you\n"
        "/unsubscribe: no announcements\n"
        "#skip in a message: I leave it alone\n"
        "@{bot} LINK: use me in any chat"
    ),
    link_usage="Send /{command} with a link, or as a reply to a message with one.",
    which_link="Which link? Send it as a reply to this message.",
    word_not_understood=(
        "I don't understand “{word}”. Beside a link you can write a quality, such as 360p, or a "
        "start and a later end, such as 1:05-1:30 or 1:05-."
    ),
    unknown_command="I don't know that command. /help lists mine.",
    clip_usage=(
        "Send /clip with a link, or as a reply to one, and a start and a later end: "
        "1:05-1:30, 65-90 or 1m5s-1m30s."
    ),
    delete_usage="Send /delete as a reply to a video of mine.",
    cannot_delete=(
        "I can't delete that. Telegram lets me delete my own messages for 48 hours. A video that "
        "was sent inline is its sender's message, which I can delete only as an admin with that "
        "right."
    ),
    only_links="I work only with links, not with files that you send. Send me a link to a video.",
    no_link="I see no link there. Send me a link to a video, or /help.",
    links_left_out="I take {links} links from a message. Send the other {count} in a new one.",
    forgotten=(
        "I've deleted your settings and the links that I've finished for you. Today's counts "
        "go within a day. What the admins decided about your access stays."
    ),
    our_fault=(
        "Something went wrong on my side, and I couldn't handle that. Please try again later."
    ),
    muted=(
        "That's too fast for me. I'll ignore you for {seconds} seconds; send the rest again "
        "after that."
    ),
    getting="Getting the video…",
    paused="I'm paused for maintenance. Your link is kept for later.",
    downloading="Downloading… {percent}% of {total} MB",
    downloaded="Downloading… {done} MB",
    converting="Making it playable…",
    retrying="That didn't work, retrying, attempt {attempt} of {of}…",
    long_video="That video is {minutes} min long. Do you want it here?",
    clip_too_large=(
        "That clip takes more than I may download or send. "
        "A shorter one helps only if the video can be fetched in parts."
    ),
    playlist="That is a playlist. Which of its first entries do you want?",
    all_entries="All",
    other_subtitles=(
        "That video has no subtitles in that language ({language}). It has: {languages}."
    ),
    cancel="Cancel",
    retry="Retry",
    accept="Accept",
    decline="Decline",
    in_private="Get it in private",
    part="Part {part} of {of}, {times}",
    preview="This is only a preview: the site gives no more of it.",
    lacks_sound="The site gives this video without sound.",
    reduced="Quality reduced to fit.",
    soundtrack="Reply with /audio for its sound.",
    gif_limit="A GIF lasts at most {seconds} seconds.",
    shared_by="Shared by {name}",
    videos_left_out="Videos left out, past the first ten: {count}.",
    items_left_out="Items left out, past my limit: {count}.",
    photos_left_out="Photos left out: {count}.",
    items_failed="Items that I couldn't get: {count}.",
    others_not_inline="More in this post: {count}. Send me the link for all.",
    sound="Audio",
    subtitles="Subtitles",
    please_wait="Please wait…",
    stale_button="That button no longer works.",
    too_late="Too late: the video is on its way.",
    already_declined="Too late: it has been declined.",
    not_yours="Only the person who asked, or a group admin, can do that.",
    admins_only="Only an admin can do that.",
    already_asked="That has been asked for already: it is here, or on its way.",
    needs_delete_right="For this, make me an admin who may delete messages.",
    offer_stale="That button no longer works. Send me the video's link instead.",
    offer_taken=(
        "You have already asked for that video: it is above, or on its way. "
        "To have it again, send me its link."
    ),
    offer_not_served="I can't send you that video, because I don't serve you in private.",
    inline_new="Send this video",
    inline_start="Tap if nothing happens",
    inline_hint="Type a link to a video",
    guest_usage="Mention me in a reply to a link, or with a link, and I'll send its video here.",
    inline_ask_first="Send me this link in private first",
    settings="Settings for this chat. Tap one to change it.",
    sites="Sites",
    site_settings=(
        "Tap a site to switch it off or on. I leave a link to a site that is off alone, unless it "
        "comes with a command."
    ),
    back="Back",
    on="on",
    off="off",
    minutes="over {minutes} min",
    private_bot="This bot is private.",
    stranger="This bot is private. To get access, give its operator your id: {id}",
    user_asks="{name} (user {id}) wants to use the bot.",
    group_asks="{name} (chat {id}) wants to use the bot.",
    approve="Approve",
    welcome="You can use me now. Send a link to a video.",
    admin_welcome="You are now an admin of this bot.",
    admin_link_stale=(
        "That admin link has been used or has expired. Ask the bot's operator for a new one."
    ),
    is_admin="An admin, who is served whatever else is decided.",
    how_to_revoke=(
        "To end their rights, run this in a terminal: clipferry admin revoke {id}\n"
        "If they are in AdminIds, deploy without their id."
    ),
    admin_help=(
        "For admins. Instead of an id, reply to the user, or send it in the group.\n"
        "/allow ID\n"
        "/remove ID\n"
        "/limit ID LINKS: links a day, up to {most}\n"
        "/release ID: lift its limit and mute, and reset today's count\n"
        "/pace ID N: messages a minute, up to {fastest}; or none, or default\n"
        "/lookup ID\n"
        "/stats: links, deliveries and failures\n"
        "/broadcast, as a reply: send that message to all"
    ),
    looked_up="{id}: {standing}\nDaily limit: {quota}\nCounted today: {links}\nMuted: {muted}",
    broadcast_usage=(
        "Reply to any message with /broadcast, to send it to all known chats. To send it "
        "later, add a delay (+2h30m) or a time in UTC (2027-01-31 18:00), within {days} days."
    ),
    broadcast="Broadcast {id}: {phase}",
    broadcast_preview="Chats: {count}. It will take about {time}.",
    broadcast_unreachable=(
        "Allowed users who cannot be reached: {count}. A user must have started the bot, and "
        "not have blocked it or unsubscribed."
    ),
    broadcast_album=(
        "That message is part of an album. Only this one item will be sent, not the whole album."
    ),
    broadcast_starts="It starts at {at} UTC.",
    broadcast_counts=(
        "Sent {sent}, blocked {blocked}, failed {failed}, skipped {skipped}, pending {pending}."
    ),
    broadcast_time_left="About {time} left.",
    too_many_broadcasts="There are {most} broadcasts already. Cancel one first.",
    unsubscribe="Unsubscribe",
    unsubscribed="No more announcements here. /subscribe brings them back.",
    subscribed="You'll get announcements here. /unsubscribe stops them.",
    probe="Self-check passed at {at} UTC.",
    stats=(
        "Last {minutes} min: {recent}\nToday (UTC): {today}\nLast {days} days: {month}\n"
        "Chats that get broadcasts: {chats}"
    ),
    stats_counts="links {links}, delivered {delivered} ({size} MB), failed {failed}.",
    stats_share="Of the good links, {percent}% arrived.",
    own_pace="Messages a minute: {n}",
    command_menu={
        "video": "Get the video from a link",
        "audio": "Get only the sound",
        "clip": "Get a part: LINK 1:05-1:30",
        "gif": "Get a looping clip",
        "subs": "Get the subtitles",
        "file": "Get the untouched original",
        "delete": "As a reply: remove a video that you asked for",
        "settings": "Quality, captions and more",
        "forget": "Delete what I hold about you",
        "help": "What I can do",
    },
    phases={
        Phase.DRAFT: "not sent yet",
        Phase.SCHEDULED: "scheduled",
        Phase.RUNNING: "running",
        Phase.PAUSED: "paused",
        Phase.CANCELLED: "cancelled",
        Phase.DONE: "done",
    },
    controls={
        Control.CONFIRM: "Send",
        Control.PAUSE: "Pause",
        Control.RESUME: "Resume",
        Control.CANCEL: "Cancel",
        Control.REFRESH: "Refresh",
        Control.REPORT: "Report",
    },
    setting_names={
        "quality": "Quality",
        "captions": "Captions",
        "confirm_minutes": "Ask first",
        "adult": "Adult content",
        "photos": "Photos",
        "replaces_links": "Replace bare links",
        "automatic": "Links without a command",
        "error_lines": "Error lines",
    },
    standings={
        AccessStatus.STRANGER: "not on the list",
        AccessStatus.ASKED: "waiting for approval",
        AccessStatus.ALLOWED: "allowed",
        AccessStatus.REMOVED: "removed",
    },
    no_rights={
        Kind.ANIMATION: "I'm not allowed to send GIFs in this chat.",
        Kind.PHOTO: "I'm not allowed to send photos in this chat.",
        Kind.AUDIO: "I'm not allowed to send music in this chat.",
        Kind.DOCUMENT: "I'm not allowed to send files in this chat.",
    },
    failures={
        Reason.NETWORK: "I couldn't reach that site. Check the link, or try again later.",
        Reason.SITE_ERROR: "That site is having trouble. Try again later.",
        Reason.SITE_BUSY: "That site is turning requests away for now. Try again later.",
        Reason.INCOMPLETE: "The site kept sending only a part of the video. Try again later.",
        Reason.CRASHED: "Something went wrong on my side, and I couldn't get that video.",
        Reason.PROXY_FAILED: (
            "My own connection to that site is down. Your link is not at fault: try again later."
        ),
        Reason.UNSUPPORTED: "I found no video at that link, or its site is not supported.",
        Reason.NOT_VIDEO: "That is not a video, and nothing else there fits what you asked for.",
        Reason.UNKNOWN_HOST: "That link leads to a site that does not exist. Check it for typos.",
        Reason.NOT_FOUND: "The site says that this link was not found. Check it for typos.",
        Reason.PRIVATE: "That video is private.",
        Reason.REMOVED: "That video has been removed.",
        Reason.REGION: "That video is not available in the country where this bot runs.",
        Reason.AGE: "That video is age-restricted, and its site shows it only after a login.",
        Reason.DRM: "That video is copy-protected (DRM), so I can't get it.",
        Reason.LIVE: "That is a live stream. Send the link again when it has ended.",
        Reason.PLAYLIST: "That is a whole playlist or channel. Send a link to one video.",
        Reason.FORBIDDEN_ADDRESS: "That link leads to a private address, which I don't open.",
        Reason.UNPLAYABLE: "What that link gave me is not a video that I can play.",
        Reason.NO_SOUND: "What that link holds has no sound.",
        Reason.NO_PICTURE: "That link holds only sound, so there is no picture for a GIF.",
        Reason.NO_SUBTITLES: "That video has no subtitles.",
        Reason.SUBTITLES_UNREADABLE: "The site's subtitles are in an encoding that I can't read.",
        Reason.PHOTO_TOO_LARGE: "That picture is larger than I may handle.",
        Reason.CLIP_PAST_END: "That video ends before your clip starts.",
        Reason.TOO_LARGE: "That video is too large to send. Try /clip for a part, or /audio.",
        Reason.TOO_MANY_PARTS: (
            "That video is too large for this chat: it needs more parts than I may send here. "
            "Try /clip for a part, or /audio."
        ),
        Reason.TOO_LONG: "That video is too long to send. Ask for a part of it with /clip.",
        Reason.TOO_COMPLEX: "That page takes more work to read than I allow for one link.",
        Reason.BLOCKED: "That site refuses this bot, or wants a login.",
        Reason.COOKIES_EXPIRED: "That site wants a login, and mine has expired. Tell my operator.",
        Reason.HOME_OFFLINE: (
            "That site refuses this bot, and my way around that is offline. Try again later."
        ),
        Reason.EXTRACTOR_BROKEN: (
            "That site has changed, and I can't read it yet. Try again in a day."
        ),
        Reason.BARRED: "This bot's operator has switched that site off.",
        Reason.TAKEN_DOWN: "This bot's operator has taken that video down.",
        Reason.PROGRAM_FAILED: (
            "A tool of mine is broken. Your link is not at fault: try again later."
        ),
        Reason.LOW_MEMORY: (
            "Converting that takes more memory than I have. /file may get you the original."
        ),
        Reason.TOO_SLOW: "That video takes too long to get. Try /clip for a part, or /audio.",
        Reason.SITE_TOO_SLOW: "That site answers too slowly, so I stopped. Try again later.",
        Reason.OPERATOR_ONLY: "That video needs a login, which only this bot's operator may use.",
        Reason.TELEGRAM_LINK: "That is a link within Telegram, not a video.",
        Reason.TOO_MANY_JOBS: (
            "I'm already working on {open_jobs} links of yours here, or on {in_all} in all, so I "
            "left some out. Send them again when these have arrived."
        ),
        Reason.NO_RIGHTS: "I'm not allowed to send videos in this chat.",
        Reason.UNDELIVERABLE: "I got the video, but Telegram wouldn't take it. Try again later.",
        Reason.UNCONFIRMED: (
            "I sent it, but Telegram didn't confirm that. If it doesn't arrive, try again later."
        ),
        Reason.STALLED: "That took too long, and I gave up on it.",
        Reason.ADULT: ("That is marked as adult content, which is off in this chat's /settings."),
        Reason.PHOTOS_OFF: "That post has only photos, which are off in this chat's /settings.",
        Reason.IMAGE_LINK: (
            "In a group I send photos only from posts. Send me an image link in private."
        ),
        Reason.QUOTA: "That is over today's limit of links. It starts afresh at midnight UTC.",
        Reason.SHARE_SPENT: (
            "You've used your share of downloads for today. It starts afresh at midnight UTC."
        ),
        Reason.BUDGET: (
            "I've used up today's budget for new videos. It starts afresh at midnight UTC."
        ),
        Reason.CANCELLED: "Cancelled.",
        Reason.DECLINED: "Declined.",
        Reason.UNANSWERED: "Nobody asked for that long video in six hours, so I left it.",
    },
)
