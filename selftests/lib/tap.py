# SPDX-License-Identifier: GPL-2.0-only
"""What every test in Python shares: a list of cases, and TAP."""
import os
import sys
import time

cases = []


def case(function):
    cases.append(function)


def hunt_case(function):
    """A case that checks the first screen for a culprit. `make hunts` runs only these."""
    function.is_hunt = True
    case(function)


def comment(text):
    for line in str(text).splitlines():
        print("#", line)


def same(got, wanted):
    assert got == wanted, f"got {got!r}, wanted {wanted!r}"


def run_cases(before=lambda: None, after=lambda: None):
    """Runs the cases, or those named as arguments, each between the two calls. Then exits."""
    chosen = [c for c in cases if c.__name__ in sys.argv or len(sys.argv) == 1]
    if os.environ.get("NMT_ONLY_HUNTS"):
        chosen = [c for c in chosen if hasattr(c, "is_hunt")]
    failed = 0
    sys.stdout.reconfigure(line_buffering=True)
    print(f"TAP version 13\n1..{len(chosen)}")
    for number, function in enumerate(chosen, 1):
        began = time.monotonic()
        before()
        try:
            function()
            print("ok", number, function.__name__)
        except Exception:
            import traceback
            comment(traceback.format_exc()[-4000:])
            print("not ok", number, function.__name__)
            failed = 1
        comment(f"{time.monotonic() - began:.1f} s")
        after()
    sys.exit(failed)
