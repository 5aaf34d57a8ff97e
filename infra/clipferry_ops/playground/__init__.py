"""A chat page and a site of sample videos, for trying the bot with no account and no internet.

The page has four users, each with a private chat, and they share one group with the bot and one
without it. Admin is the bot's admin and the group's, and Miembro speaks Spanish. `Access` is `open`
and `StorageChatId` is a simulated channel, unless `--set` says otherwise.

The sample site is no known video site, so its links get no reaction, and its photo album works only
in private. The refusing sample is on `localhost`, to which Telegram lets no caption link. Its first
send therefore shows as a 400 among the API calls, and the caption is sent again plain.
"""

from clipferry_ops.playground.playground import Playground

__all__ = ["Playground"]
