"""What a user asked of one link, and what the chat had chosen at the time."""

from clipferry.domain.chat.settings import Settings
from clipferry.domain.media.specs import Clip, Form, Variant
from clipferry.domain.values import Stored


class RequestOptions(Stored):
    form: Form = Form.VIDEO
    clip: Clip | None = None
    settings: Settings = Settings()
    is_by_admin: bool = False
    is_commanded: bool = False  # The link came with a command, so it was meant for the bot.
    is_verbose: bool = False
    is_spoiler: bool = False

    @property
    def variant(self) -> Variant:
        variant = Variant(form=self.form, clip=self.clip)
        # Audio and original files ignore the quality setting, so all chats share a cache entry.
        is_video = self.form is Form.VIDEO
        return variant.but(max_side_pixels=self.settings.quality) if is_video else variant
