"""A caption's notes. Their text is in `wording/`, and the title comes from `media/titles.py`."""

from clipferry.domain.jobs.job import Job
from clipferry.domain.media.files import Media
from clipferry.domain.views.wording import words_for


def caption_notes(job: Job, media: Media) -> tuple[str, ...]:
    """The notes for the next media group. Those about the whole post go only with the first."""
    words, file = words_for(job.origin.language), media.parcels[job.parcels_sent].files[0]
    notes = [words.part.format(part=file.part, of=file.parts)] if file.parts > 1 else []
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
