"""Figures beside their targets, as aligned text or as Markdown."""
from dataclasses import dataclass

HEADINGS = ("Work", "cprof", "Beside", "Ratio", "Target", "Met")
WIDTHS = (50, 9, 29, 14, 16, 3)


@dataclass(frozen=True)
class Unit:
    """The names of a quantity's multiples, each `step` times the one before."""
    names: tuple[str, ...]
    step: int

    def show(self, value: float) -> str:
        for name in self.names:
            if abs(value) < 999.5 or name == self.names[-1]:
                break
            value /= self.step
        return f"{value:.{0 if abs(value) >= 99.5 else 1 if abs(value) >= 9.95 else 2}f} {name}"


NS = Unit(("ns", "µs", "ms", "s"), 1000)
BYTES = Unit(("B", "KB", "MB", "GB"), 1024)
COUNT = Unit(("", "k", "M", "G"), 1000)


class Table:
    def __init__(self, markdown: bool) -> None:
        self.markdown = markdown
        self.met = self.missed = 0

    def begin(self, title: str) -> None:
        print(f"\n{'### ' if self.markdown else ''}{title}\n")
        self._print(*HEADINGS)
        if self.markdown:
            self._print("---", "--:", "---", "--:", "---", "---")

    def figure(self, work: str, value: float, at_most: float | None = None,
               unit: Unit = NS) -> None:
        verdict = () if at_most is None else self._judge(f"≤ {unit.show(at_most)}",
                                                         value <= at_most)
        self._print(work, unit.show(value), "", "", *verdict)

    def times(self, work: str, value: float, name: str, base: float,
              at_most: float | None = None, unit: Unit = NS) -> None:
        """How many times a floor or a native figure cprof's is."""
        verdict = () if at_most is None else self._judge(f"≤ {at_most:g}×", value <= at_most * base)
        self._print(work, unit.show(value), f"{name} {unit.show(base)}", f"{value / base:.2f}×",
                    *verdict)

    def less(self, value: float, peer: str, theirs: float, at_least: float | None = None,
             unit: Unit = NS) -> None:
        """How many times less than a peer's the figure on the line above is."""
        verdict = () if at_least is None else self._judge(f"≥ {at_least:g}× less",
                                                          value * at_least <= theirs)
        ratio = f"{theirs / value:,.1f}× less" if value > 0 else ""
        if value > theirs > 0:
            ratio = f"{value / theirs:,.1f}× more"
        self._print("", "", f"{peer} {unit.show(theirs)}", ratio, *verdict)

    def near(self, work: str, value: float, name: str, truth: float, percent: float,
             unit: Unit = NS) -> None:
        error = 100 * (value / truth - 1)
        self._print(work, unit.show(value), f"{name} {unit.show(truth)}", f"{error:+.1f}%",
                    *self._judge(f"within {percent:g}%", abs(error) <= percent))

    def within(self, work: str, value: float, name: str, truth: float, margin: float) -> None:
        self._print(work, NS.show(value), f"{name} {NS.show(truth)}", "",
                    *self._judge(f"within {NS.show(margin)}", abs(value - truth) <= margin))

    def count(self, work: str, count: int, of: int, at_most: int | None = None,
              at_least: int = 0) -> None:
        verdict = (self._judge(f"≥ {at_least}", count >= at_least) if at_most is None
                   else self._judge(f"≤ {at_most}", count <= at_most))
        self._print(work, f"{count} of {of}", "", "", *verdict)

    def _judge(self, target: str, met: bool) -> tuple[str, str]:
        self.met += met
        self.missed += not met
        return target, "yes" if met else "NO"

    def _print(self, *given: str) -> None:
        cells = [*given, *[""] * (len(HEADINGS) - len(given))]
        if self.markdown:
            print("| " + " | ".join(cells) + " |", flush=True)
            return
        padded = [cell.rjust(width) if column in (1, 3) else cell.ljust(width)
                  for column, (cell, width) in enumerate(zip(cells, WIDTHS))]
        print("  ".join(padded).rstrip(), flush=True)
