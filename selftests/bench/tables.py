# SPDX-License-Identifier: GPL-2.0-only
"""Writing rows as the Markdown tables of Documentation/performance.md and of the README."""
from math import isnan

from rows import Row, Table, positive

# The rows that the README quotes, with its words for them.
README_ROWS = {
    "pairs.detail": "mmap+munmap",
    "cycles.detail": "reserve, commit, uncommit, release",
    "leak.detail": "mmap, in a map that only grows",
    "library.detail": "mmap+munmap through a library that has no unwind table yet",
    "sampled.nmt": "malloc+free under `run --malloc`",
    "exact.nmt": "malloc+free under `run --malloc=exact`",
    "redirected.sampled": "malloc+free under `attach --malloc`",
}


def number(value: float | None, unit: str = "", sign: str = "") -> str:
    if value is None:
        return ""
    if isnan(value):
        return "?"
    if abs(value) >= 1e6:
        return f"{value / 1e6:{sign}.1f}M{unit}"
    if abs(value) >= 100 or value == int(value):
        return f"{value:{sign},.0f}{unit}"
    return f"{value:{sign}.{2 if abs(value) < 10 else 1}f}{unit}"


def added(value: float) -> str:
    return number(value, sign="+")


def times(value: float) -> str:
    return "?" if isnan(value) else f"{value:.2f}"


def markdown(headings: list[str], lines: list[list[str]]) -> str:
    """A table with its first column to the left and the others to the right, or "" for no lines."""
    if not lines:
        return ""
    widths = [max(map(len, column)) for column in zip(headings, *lines)]

    def join(cells: list[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |\n"

    rule = "|---|" + "--:|" * (len(headings) - 1) + "\n"
    return "".join([join(headings), rule, *map(join, lines)])


def peer_ratio(row: Row) -> str:
    """A peer that adds next to nothing gives no ratio."""
    return "" if not row.peer or row.peer_value < 10 else times(row.value / row.peer_value)


def peer_adds(row: Row) -> str:
    return f"{row.peer} {added(row.peer_value)}" if row.peer else ""


def calls_table(rows: list[Row]) -> str:
    return markdown(
        ["Instructions", "Bare", "The peer adds", "nmt adds", "Ratio", "Limit", "Aim", "Verdict"],
        [[row.label, number(row.bare), peer_adds(row), added(row.value),
          peer_ratio(row), number(row.limit), number(row.aim), row.verdict]
         for row in rows if row.table == Table.CALLS])


def limits_table(rows: list[Row]) -> str:
    return markdown(
        ["Programs, memory and growth", "nmt", "Limit", "Verdict"],
        [[row.label, number(row.value, row.unit), number(row.limit, row.unit), row.verdict]
         for row in rows if row.table == Table.LIMITS])


def wall_table(rows: list[Row]) -> str:
    return markdown(
        ["Wall clock, two CPUs", "Bare", "The peer, over bare", "nmt, over bare"],
        [[row.label, number(row.bare, " ns"), row.peer and f"{row.peer} {times(row.peer_value)}x",
          f"{times(row.value)}x"] for row in rows if row.table == Table.WALL])


def performance_tables(rows: list[Row]) -> str:
    return "\n".join(filter(None, (calls_table(rows), limits_table(rows), wall_table(rows))))


def first_of_each_name(rows: list[Row]) -> dict[str, Row]:
    """A figure that is set beside two peers has two rows."""
    named: dict[str, Row] = {}
    for row in rows:
        named.setdefault(row.name, row)
    return named


def readme_table(rows: list[Row]) -> str:
    named = first_of_each_name(rows)
    quoted = [(label, named[name]) for name, label in README_ROWS.items() if name in named]
    return markdown(
        ["Operation", "Bare", "nmt adds", "The usual tool adds", "Ratio"],
        [[label, number(row.bare), added(row.value), peer_adds(row), peer_ratio(row)]
         for label, row in quoted])


def comparison_table(names: tuple[str, str], pairs: list[tuple[Row, Row, str]]) -> str:
    """Each pair has a row of the earlier run, its twin in the later, and a word for the change."""
    def change(old: Row, new: Row) -> str:
        percent = 100 * (new.value - old.value) / positive(old.value)
        meaningless = isnan(percent) or old.unit == "%" or old.value <= old.noise
        return "" if meaningless else f"{percent:+.1f}%"

    return markdown(
        ["Row", *names, "Change", "Verdict"],
        [[("wall clock: " if new.table == Table.WALL else "") + new.label,
          number(old.value, old.unit), number(new.value, new.unit), change(old, new), word]
         for old, new, word in pairs])
