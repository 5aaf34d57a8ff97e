"""What one run has besides its story and its storm: load, limits and long waits.

small    Scale=small, mostly with three or four slow links that fill the downloaders.
batches  Members of a group, and one in private, send up to three links at once.
quotas   The same, under a small DailyLinks, DailyBytes, or share of bytes or of time.
hostile  One user sends slow or endless videos in private, in two groups and inline, beside a
         bystander with one link. Half of the time an admin sends /remove.
pause    The operator pauses the bot, for 2 s to a day.
outage   One or two of the table, the bucket, sends to SQS and Telegram fail for as long.
"""

from tests.simulation.faults.story import STORAGE_CHAT_ID

_SHARE_OF_SEEDS = 0.25
_KINDS = {"small": 3, "quotas": 3, "hostile": 2, "batches": 3, "pause": 2, "outage": 4}
# A video takes 2 MB. The choices are few, since the template is read anew for each set of them.
_QUOTAS = (
    {"DailyLinks": 1},
    {"DailyLinks": 3},
    {"DailyBytes": 2_000_000, "UserSharePercent": 0},
    {"DailyBytes": 10_000_000},
    {"UserShareSeconds": 4},
    {"DailyLinks": 4, "DailyBytes": 4_000_000, "UserSharePercent": 100, "UserShareSeconds": 15},
)


class Pressure:
    """Most seeds have none, since these runs cost several times as much."""

    def __init__(self, random):
        count = random.choice((1, 2, 3, 4)) if random.random() < _SHARE_OF_SEEDS else 0
        self.kinds = sorted({*random.choices(list(_KINDS), list(_KINDS.values()), k=count)})
        self.has_storm = not self.kinds or random.random() < 0.6
        """A fault excuses a wait, so some runs must do without."""
        self.parameters = {"StorageChatId": STORAGE_CHAT_ID}
        if "small" in self.kinds:
            self.parameters["Scale"] = "small"
        if "quotas" in self.kinds:
            self.parameters |= random.choice(_QUOTAS)
