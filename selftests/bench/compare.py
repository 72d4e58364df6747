# SPDX-License-Identifier: GPL-2.0-only
"""Setting two runs side by side, and judging which rows got slower."""
from math import isnan

from results import Results
from rows import Row, Table, rows_of
from tables import comparison_table, first_of_each_name


def judge(old: Row, new: Row) -> str:
    """A change within the row's noise is none. Rows that are not costs get worse, not slower."""
    change = new.value - old.value
    if isnan(change):
        return "NOT MEASURED"
    if abs(change) <= old.noise:
        return "same"
    if new.table == Table.LIMITS and new.unit != "%":
        return "WORSE" if change > 0 else "better"
    return "SLOWER" if change > 0 else "faster"


def print_comparison(earlier: Results, later: Results) -> bool:
    """Prints the rows of the groups that both runs have. True if none of them got slower."""
    old_rows = first_of_each_name(rows_of(earlier))
    pairs = [(old_rows[name], new, judge(old_rows[name], new))
             for name, new in first_of_each_name(rows_of(later)).items() if name in old_rows]
    if not pairs:
        print("The two runs have no group in common.")
        return False
    print(comparison_table((earlier.source, later.source), pairs))
    if earlier.kernel != later.kernel:
        print(f"The kernels differ: {earlier.kernel} and {later.kernel}.")
    # The wall clock moves with the host's load, so it decides nothing.
    failed = [f"  {new.label}: {word.lower()}" for _, new, word in pairs
              if word.isupper() and new.table != Table.WALL]
    print("\n".join(["These rows fall behind the earlier run:", *failed]) if failed else
          "No row that counts instructions got slower or worse.")
    return not failed
