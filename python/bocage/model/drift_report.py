"""What `check` returns, and how it shows in a terminal and in a notebook."""

import html
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bocage.support.extras import require

_MEASURES = ("missing", "unseen", "out_of_range", "shift")
_HEADINGS = ["column", "missing", "unseen", "out of range", "largest shift", ""]
_MOST_LINES = 40
_WIDEST_TEXT = 32


class Share(NamedTuple):
    """A share of the rows, from 0 to 1, and whether it has changed by more than chance."""

    now: float
    training: float
    drifted: bool


class ColumnDrift(NamedTuple):
    """One column's shares. Those that do not apply to its kind are None.

    Attributes
    ----------
    missing, unseen, out_of_range : Share
        The rows with no value; with a level that the model does not know; and with a number outside
        the training range.
    shift : Share
        Of the column's other values, the share that has changed most.
    shift_of : str
        Which values those are, such as "below 41" or "is 'lima'".
    """

    missing: Share
    unseen: Share | None
    out_of_range: Share | None
    shift: Share | None
    shift_of: str | None

    @property
    def shares(self) -> dict[str, Share | None]:
        return {measure: getattr(self, measure) for measure in _MEASURES}

    @property
    def drifted(self) -> bool:
        """Whether any of its shares has."""
        return any(share.drifted for share in self.shares.values() if share)


class DriftReport(Mapping[str, ColumnDrift]):
    """How `rows` rows differ from the `training_rows`: a `ColumnDrift` by each column's name."""

    def __init__(self, rows: int, training_rows: int, columns: dict[str, ColumnDrift]) -> None:
        self.rows, self.training_rows, self._columns = rows, training_rows, columns

    def __getitem__(self, name: str) -> ColumnDrift:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    @property
    def drifted(self) -> list[str]:
        """The names of the columns that have changed by more than chance."""
        return [name for name, column in self.items() if column.drifted]

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each column's shares as plain values, for JSON."""
        return {name: _flattened(column) for name, column in self.items()}

    def to_frame(self) -> Any:
        """`to_dict` as a pandas frame, with a row for each column."""
        return require("pandas", extra="plot").DataFrame.from_dict(self.to_dict(), orient="index")

    def __repr__(self) -> str:
        lines = [_HEADINGS, *self._lines()]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([self._summary(), *table, self._legend()])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            escaped = map(html.escape, cells)
            texts = (f"<b>{text}</b>" if text.endswith(") *") else text for text in escaped)
            return "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts)

        body = "".join(f"<tr>{row('td', line)}</tr>" for line in self._lines())
        # The classes keep Jupyter from reading dollar signs in names as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{self._summary()}</p>'
            f"<table><thead><tr>{row('th', _HEADINGS)}</tr></thead><tbody>{body}</tbody></table>"
            f"<p>{self._legend()}</p></div>"
        )

    def _summary(self) -> str:
        return (
            f"Drift in {len(self.drifted):,} of {len(self):,} columns "
            f"({self.rows:,} rows against {self.training_rows:,} in training)"
        )

    def _legend(self) -> str:
        more = f" {len(self) - _MOST_LINES:,} more columns are in to_frame()."
        return "Training shares are in brackets, and * marks drift." + more * (
            len(self) > _MOST_LINES
        )

    def _lines(self) -> Iterator[list[str]]:
        """The columns that have drifted come first."""
        for name in sorted(self, key=lambda name: not self[name].drifted)[:_MOST_LINES]:
            shares = map(_share_text, self[name].shares.values())
            yield [_one_line(name), *shares, _one_line(self[name].shift_of or "")]


def _flattened(column: ColumnDrift) -> dict[str, Any]:
    cells: dict[str, Any] = {"drifted": column.drifted}
    for measure, share in column.shares.items():
        cells[measure], cells[f"training_{measure}"] = share[:2] if share else (None, None)
    return cells | {"shift_of": column.shift_of}


def _share_text(share: Share | None) -> str:
    if share is None:
        return ""
    return f"{_percent(share.now):>4} ({_percent(share.training)})" + " *" * share.drifted


def _percent(share: float) -> str:
    """0% and 100% mean none and all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _one_line(text: str) -> str:
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= _WIDEST_TEXT else text[: _WIDEST_TEXT - 3] + "..."
