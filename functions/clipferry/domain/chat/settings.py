"""What a chat has chosen with /settings."""

from typing import Self

from clipferry.domain.links.sites import host_of, video_site
from clipferry.domain.media.specs import BEST_SIDE_PIXELS
from clipferry.domain.values import Stored, added_in

# In the menu's order. A button steps to the next value.
CHOICES: dict[str, tuple[int, ...]] = {
    "quality": (BEST_SIDE_PIXELS, 720, 480, 360),
    "captions": (True, False),
    "confirm_minutes": (0, 5, 20, 60),
    "adult": (True, False),
    "automatic": (True, False),
    "error_lines": (True, False),
    "photos": (True, False),
    "replaces_links": (False, True),
}
FOR_GROUPS_ONLY = ("error_lines", "photos", "replaces_links")


class Settings(Stored):
    quality: int = BEST_SIDE_PIXELS
    captions: bool = True
    confirm_minutes: int = 0
    """The bot asks before it sends a video longer than this. With 0, it never asks."""
    adult: bool = True
    photos: bool = added_in(2, default=True)
    automatic: bool = True
    """Whether a link without a command is fetched."""
    error_lines: bool = True  # Whether a group is told of failed links that came without a command.
    replaces_links: bool = added_in(2, default=False)
    """Whether a message that is only a link is deleted once its video has arrived."""
    sites_off: tuple[str, ...] = added_in(2, default=())
    """The known video sites whose links are fetched only on command."""

    @classmethod
    def default(cls, *, is_private: bool) -> Self:
        return cls() if is_private else cls(confirm_minutes=20, adult=False)

    def next_choice(self, name: str) -> int:
        choices, current = CHOICES[name], getattr(self, name)
        return choices[(choices.index(current) + 1) % len(choices) if current in choices else 0]

    def choosing(self, name: str, value: int) -> Self | None:
        """The settings with one value changed, or None if the menu has no such choice."""
        chosen = (choice for choice in CHOICES.get(name, ()) if choice == value)
        return next((self.but(**{name: choice}) for choice in chosen), None)

    def switching(self, site: str, *, is_on: bool) -> Self:
        sites_off = {*self.sites_off} - {site} if is_on else {*self.sites_off, site}
        return self.but(sites_off=tuple(sorted(sites_off)))

    def fetches_unasked(self, url: str) -> bool:
        return self.automatic and video_site(host_of(url)) not in self.sites_off
