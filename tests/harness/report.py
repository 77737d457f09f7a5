"""Look-ups in the output of `cprof report --format json`."""


class Report(dict):
    """The JSON object itself: report["slowest"], report["deadlocks"], ..."""

    def rows(self, name=None, **keys):
        """The rows of a function (or of all) that have these values."""
        if name is not None:
            keys["name"] = name
        return [row for row in self["rows"] if all(row[k] == v for k, v in keys.items())]

    def row(self, name, **keys):
        """The one such row."""
        rows = self.rows(name, **keys)
        assert len(rows) == 1, f"{len(rows)} rows for {name} {keys} in {self.rows(name)}"
        return rows[0]

    def total(self, column, name=None, **keys):
        return sum(row[column] for row in self.rows(name, **keys))

    def calls(self, name=None, **keys):
        return self.total("calls", name, **keys)

    def gaps(self, kind):
        """The subjects of the gaps of one kind."""
        return [gap["subject"] for gap in self["gaps"] if gap["kind"] == kind]
