"""What goes with a file: its caption and its buttons. The title comes from `media/titles.py`."""

from dataclasses import dataclass

from clipferry.domain.chat.buttons import Button, Verb
from clipferry.domain.chat.settings import CHOICES
from clipferry.domain.jobs.job import Job
from clipferry.domain.links.sites import is_on_photo_site
from clipferry.domain.media.files import Kind, Media
from clipferry.domain.media.specs import MAX_GIF_SECONDS, MAX_ITEMS, Form
from clipferry.domain.media.time_ranges import start_seconds_in, write_range
from clipferry.domain.views.wording import words_for


@dataclass(frozen=True)
class Caption:
    title: str
    link: str
    performer: str = ""
    notes: tuple[str, ...] = ()
    shows_title: bool = True
    is_spoiler: bool = False
    start_seconds: float | None = None
    """Where a part or a clip begins in the whole video. A reply to the message brings it back."""
    heading: str = ""
    """A post's author or an entry's name, which is shown in place of the file's own title."""
    text: str = ""
    needs_link: bool = False
    """The user's own message with the link will be deleted, so even a note must carry the link."""
    needs_mark: bool = False
    """Ingress knows our own photos by the site of their hidden link. A short link names no such
    site, so it gets a time mark to be known by instead."""
    play_from_seconds: int = 0
    buttons: tuple[Button, ...] = ()


def caption_of(job: Job, media: Media, index: int, notes: tuple[str, ...]) -> Caption:
    """The caption of the media group at this index. Only the first has the post's text."""
    is_post = job.wish.form not in (Form.AUDIO, Form.SUBTITLES) and bool(media.author or media.text)
    is_photo = media.parcels[index].files[0].kind is Kind.PHOTO
    return Caption(
        media.title,
        job.url,
        media.performer,
        notes,
        shows_title=job.wish.settings.captions,
        is_spoiler=job.wish.is_spoiler,
        start_seconds=excerpt_start(job, media, index),
        heading=(media.author or media.host) if is_post else job.wish.title,
        text=media.text if is_post and index == 0 else "",
        needs_link=bool(job.wish.sharer_name),
        needs_mark=is_post and is_photo and not is_on_photo_site(job.url),
        play_from_seconds=_play_from_seconds(job, media, index),
        buttons=_buttons(job, media) if index == len(media.parcels) - 1 else (),
    )


def caption_notes(job: Job, media: Media) -> tuple[str, ...]:
    """The notes for the next media group. Those about the whole post go only with the first."""
    words, notes = words_for(job.origin.language), list(part_notes(job, media, job.parcels_sent))
    if job.parcels_sent == 0:
        is_cut = job.wish.form is Form.GIF and media.duration_seconds > MAX_GIF_SECONDS - 0.5
        # The note about videos names the limit of ten, which a post with photos can pass.
        is_long_post = len(media.files) > MAX_ITEMS and media.most_parts == 1
        past_limit = words.items_left_out if is_long_post else words.videos_left_out
        about_the_post = (
            (is_cut and job.wish.clip != job.wish.variant.clip, words.gif_limit),
            (media.has_soundtrack, words.soundtrack),
            (media.is_preview, words.preview),
            (media.lacks_sound, words.lacks_sound),
            (media.is_reduced, words.reduced),
            (len(media.files) - 1 if job.origin.inline_id else 0, words.others_not_inline),
            (media.videos_past_limit, past_limit),
            (media.photos_left_out, words.photos_left_out),
            (media.items_failed, words.items_failed),
            (bool(job.wish.sharer_name), words.shared_by),
        )
        blanks = {"seconds": MAX_GIF_SECONDS, "name": job.wish.sharer_name}
        notes += [text.format(count=count, **blanks) for count, text in about_the_post if count]
    return tuple(notes)


def part_notes(job: Job, media: Media, index: int) -> tuple[str, ...]:
    """The number and the time range of the media group at this index, if it is a part."""
    file, start = media.parcels[index].files[0], excerpt_start(job, media, index) or 0
    times = write_range(start, start + file.shape.duration_seconds)
    note = words_for(job.origin.language).part.format(part=file.part, of=file.parts, times=times)
    return (note,) if file.parts > 1 else ()


def excerpt_start(job: Job, media: Media, index: int) -> float | None:
    """The second of the whole video at which a part or a clip begins. None for anything else."""
    if clip := job.wish.clip:
        return clip.start_seconds + media.start_seconds(index)
    return media.start_seconds(index) if media.parcels[index].files[0].parts > 1 else None


def _play_from_seconds(job: Job, media: Media, index: int) -> int:
    """The link's start time, counted from the start of this file, if it lies within the file."""
    (file, *others), start = media.parcels[index].files, excerpt_start(job, media, index) or 0
    seconds = start_seconds_in(job.url) - start
    return int(seconds) if not others and 0 < seconds < file.shape.duration_seconds else 0


def _buttons(job: Job, media: Media) -> tuple[Button, ...]:
    """In private, one video offers its sound, another quality and its subtitles, if it has them."""
    file, words = media.files[0], words_for(job.origin.language)
    is_one_video = file.kind is Kind.VIDEO and len(media.files) == file.parts
    if not (is_one_video and job.origin.is_private) or job.origin.inline_id:
        return ()
    side_pixels = _other_side_pixels(job, media)
    offers = (
        (not media.is_mute, Button.to(words.sound, Verb.SOUND, job.id)),
        (side_pixels, Button.to(f"{side_pixels}p", Verb.QUALITY, job.id, side_pixels)),
        (media.has_subtitles, Button.to(words.subtitles, Verb.SUBTITLES, job.id)),
    )
    return tuple(button for exists, button in offers if exists)


def _other_side_pixels(job: Job, media: Media) -> int:
    """The best quality if the request kept that out, or else the next lower one, or else 0."""
    shape, steps = media.files[0].shape, CHOICES["quality"]
    if media.sharper_side_pixels > job.wish.variant.max_side_pixels and not media.is_reduced:
        return min((it for it in steps if it >= media.sharper_side_pixels), default=max(steps))
    return max((it for it in steps if it < min(shape.width, shape.height)), default=0)
