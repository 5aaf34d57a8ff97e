"""What a user asked of one link, and what the chat had chosen at the time."""

from typing import Self

from clipferry.domain.chat.settings import Settings
from clipferry.domain.media.specs import MAX_GIF_SECONDS, Clip, Form, Variant
from clipferry.domain.values import Stored, added_in, ignorable

_GIF_SIDE_PIXELS = 480  # A GIF plays small and by itself, so every member downloads it.


class RequestOptions(Stored):
    form: Form = Form.VIDEO
    clip: Clip | None = None
    side_pixels: int = added_in(2, default=0)
    """The quality that was asked for this link, in place of the chat's setting."""
    language: str = added_in(2, default="")
    """The language of the subtitles."""
    settings: Settings = Settings()
    is_by_admin: bool = False
    is_commanded: bool = False  # The link came with a command, so it was meant for the bot.
    is_verbose: bool = False
    is_spoiler: bool = False
    sharer_name: str = added_in(2, default="")
    """If it is set, the result names this sender, and their message is deleted after it."""
    title: str = ignorable(default="")
    """What a playlist calls this entry. A podcast's files often have no title of their own."""

    def pressed_for(self) -> Self:
        """The same request, as somebody makes it again with a button."""
        return self.but(is_commanded=True, is_verbose=False, sharer_name="")

    @property
    def variant(self) -> Variant:
        """Only a video heeds the quality setting, so all chats share the other forms' results."""
        variant = Variant(form=self.form, clip=self.clip, language=self.language)
        if self.form is Form.VIDEO:
            return variant.but(max_side_pixels=self.side_pixels or self.settings.quality)
        if self.form is Form.GIF:
            side_pixels = self.side_pixels or _GIF_SIDE_PIXELS
            return variant.but(clip=self._gif_clip, max_side_pixels=side_pixels)
        if self.form is Form.FILE and (self.clip or self.side_pixels):
            side_pixels = self.side_pixels or variant.max_side_pixels
            return variant.but(form=Form.VIDEO, max_side_pixels=side_pixels, is_document=True)
        return variant

    @property
    def _gif_clip(self) -> Clip:
        clip = self.clip or Clip(start_seconds=0, end_seconds=MAX_GIF_SECONDS)
        return clip.but(end_seconds=min(clip.end_seconds, clip.start_seconds + MAX_GIF_SECONDS))
