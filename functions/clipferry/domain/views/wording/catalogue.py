"""The entries that every language has. A name in braces is filled in by the code."""

from collections.abc import Mapping
from dataclasses import dataclass

from clipferry.domain.broadcasts import Control, Phase
from clipferry.domain.chat.chat_profiles import AccessStatus
from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Kind


@dataclass(frozen=True, kw_only=True)
class Words:
    # Commands
    start: str
    description: str
    short_description: str
    add_to_group: str
    help: str
    link_usage: str
    which_link: str
    word_not_understood: str
    unknown_command: str
    clip_usage: str
    delete_usage: str
    cannot_delete: str
    only_links: str
    no_link: str
    links_left_out: str
    forgotten: str
    our_fault: str
    muted: str

    # A job's status
    getting: str
    paused: str
    downloading: str
    downloaded: str
    converting: str
    retrying: str
    long_video: str
    clip_too_large: str
    playlist: str
    all_entries: str
    other_subtitles: str
    cancel: str
    retry: str
    accept: str
    decline: str
    in_private: str

    # A caption's notes, under the video's title
    part: str
    preview: str
    lacks_sound: str
    reduced: str
    soundtrack: str
    gif_limit: str
    shared_by: str
    videos_left_out: str
    items_left_out: str
    photos_left_out: str
    items_failed: str
    others_not_inline: str

    # The buttons under a video
    sound: str
    subtitles: str

    # Answers to buttons
    please_wait: str
    stale_button: str
    too_late: str
    already_declined: str
    not_yours: str
    admins_only: str
    already_asked: str
    needs_delete_right: str
    offer_stale: str
    offer_taken: str
    offer_not_served: str

    # Inline mode and guest mode
    inline_new: str
    inline_start: str
    inline_hint: str
    guest_usage: str
    inline_ask_first: str

    # Settings
    settings: str
    sites: str
    site_settings: str
    back: str
    on: str
    off: str
    minutes: str

    # Access
    private_bot: str
    stranger: str
    user_asks: str
    group_asks: str
    approve: str
    welcome: str
    admin_welcome: str
    admin_link_stale: str
    is_admin: str
    how_to_revoke: str
    admin_help: str
    looked_up: str
    own_pace: str
    probe: str
    stats: str
    stats_counts: str
    stats_share: str

    # Broadcasts
    broadcast_usage: str
    broadcast: str
    broadcast_preview: str
    broadcast_unreachable: str
    broadcast_album: str
    broadcast_starts: str
    broadcast_counts: str
    broadcast_time_left: str
    too_many_broadcasts: str
    unsubscribe: str
    unsubscribed: str
    subscribed: str

    command_menu: Mapping[str, str]
    phases: Mapping[Phase, str]
    controls: Mapping[Control, str]
    setting_names: Mapping[str, str]
    standings: Mapping[AccessStatus, str]
    no_rights: Mapping[Kind, str]
    """A chat grants each of these apart from videos, whose words are among the failures."""
    failures: Mapping[Reason, str]
