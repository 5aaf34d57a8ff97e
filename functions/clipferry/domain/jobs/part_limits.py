"""How many parts a video may come in, which depends on where it was asked for."""

from dataclasses import dataclass

from clipferry.domain.chat.updates import Origin
from clipferry.domain.failures import VideoUnavailable


@dataclass(frozen=True)
class PartLimits:
    in_private: int
    in_group: int

    def at(self, origin: Origin) -> int:
        if origin.inline_id:  # An inline message holds one file.
            return 1
        return self.in_private if origin.is_private else self.in_group

    def fits_in_private(self, failure: VideoUnavailable) -> bool:
        return 0 < failure.needed_parts <= self.in_private
