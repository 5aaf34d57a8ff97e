"""What we know about each big site, as plain data. Any other site goes to yt-dlp as it is.

To add a site, write a module in this folder with a `SiteProfile` named PROFILE (see `profile.py`).
Code that needs yt-dlp itself goes in `adapters/ytdlp/child/sites/`.
"""

from importlib import import_module
from pkgutil import iter_modules

from clipferry.domain.links.profiles import others
from clipferry.domain.links.profiles.profile import ExtractorTraits, SiteProfile

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_BIG_SITES = [module.PROFILE for module in _MODULES if hasattr(module, "PROFILE")]
PROFILES: dict[str, SiteProfile] = {it.domain: it for it in (*_BIG_SITES, *others.PROFILES)}

_TRAITS = others.EXTRACTORS | {
    key: traits for profile in PROFILES.values() for key, traits in profile.extractors.items()
}


def traits_of(extractor_key: str) -> ExtractorTraits:
    return _TRAITS.get(extractor_key, ExtractorTraits())
