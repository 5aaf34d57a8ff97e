"""The Table port: consistent records, and an index that lags behind them."""

from bisect import bisect_right, insort
from collections import defaultdict
from operator import attrgetter

from clipferry.steps.ports.errors import Conflict
from clipferry.steps.ports.platform import Listed
from tests.simulation.world.kernel import remote

_POSITION = attrgetter("position")


class Table:
    def __init__(self, kernel):
        self.kernel = kernel
        self.records = {}
        """By kind and id. Expired ones stay, here and in the index, as they do in DynamoDB."""
        self._lists = defaultdict(list)
        self._indexed = {}

    @remote("table")
    def get(self, kind, key):
        return self._live((kind.KIND, key))

    @remote("table")
    def get_many(self, keys):
        names = ((kind.KIND, key) for kind, key in keys)
        return _Found({name: record for name in names if (record := self._live(name))})

    @remote("table")
    def save(self, record):
        name = (record.KIND, record.id)
        stored = self.records.get(name) if record.revision else self._live(name)
        if record.revision != (stored and stored.revision):
            raise Conflict(self._live(name))
        self.records[name] = saved = record.model_copy(update={"revision": self.kernel.new_id()})
        self._index_later(name, saved.listing)
        return saved

    @remote("table")
    def listed(self, name, *, after="", limit):
        start = bisect_right(self._lists[name], after, key=_POSITION)
        return self._lists[name][start : start + limit]

    @remote("table")
    def count(self, name):
        return len(self._lists[name])

    @remote("table")
    def delete(self, records):
        for kind, key, _ in records:
            self.records.pop((kind, key), None)
            self._index_later((kind, key), None)

    def _live(self, name):
        record = self.records.get(name)
        # An expiry is stored in whole seconds.
        if record and record.expires_at.replace(microsecond=0) > self.kernel.now():
            return record
        return None

    def _index_later(self, name, listing):
        if listing or name in self._indexed:
            self._indexed.setdefault(name, ("", None))
            lag_seconds, version = self.kernel.draw("index"), self.kernel.new_id()
            self.kernel.after(lag_seconds, self._index, name, listing, version)

    def _index(self, name, listing, version):
        shown_version, shown = self._indexed[name]
        if version < shown_version:  # A later write has overtaken this one.
            return
        if shown:
            self._lists[shown.name].remove(Listed(*name, shown.position))
        if listing:
            insort(self._lists[listing.name], Listed(*name, listing.position), key=_POSITION)
        self._indexed[name] = (version, listing)

    def unlisted(self, kind, *, after=""):
        """One page holds them all."""
        names = (name for name in self.records if name[0] == kind.KIND)
        return [it for name in names if name not in self._indexed and (it := self._live(name))], ""


class _Found:
    def __init__(self, records):
        self._records = records

    def get(self, kind, key):
        return self._records.get((kind.KIND, key))

    def all(self, kind):
        return [record for (name, _), record in self._records.items() if name == kind.KIND]
