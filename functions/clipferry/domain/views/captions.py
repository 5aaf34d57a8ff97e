"""A caption's notes. Their text is in `wording/`, and the title comes from `media/titles.py`."""

from clipferry.domain.jobs.job import Job
from clipferry.domain.media.files import Media
from clipferry.domain.media.time_ranges import write_range
from clipferry.domain.views.wording import words_for


def caption_notes(job: Job, media: Media) -> tuple[str, ...]:
    """The notes for the next media group. Those about the whole post go only with the first."""
    words, notes = words_for(job.origin.language), list(part_notes(job, media, job.parcels_sent))
    if job.parcels_sent == 0:
        about_the_post = (
            (media.is_preview, words.preview),
            (media.lacks_sound, words.lacks_sound),
            (media.is_reduced, words.reduced),
            (len(media.files) - 1 if job.origin.inline_id else 0, words.others_not_inline),
            (media.videos_past_limit, words.videos_left_out),
            (media.photos_left_out, words.photos_left_out),
            (media.items_failed, words.items_failed),
        )
        notes += [text.format(count=count) for count, text in about_the_post if count]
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
