# SPDX-License-Identifier: GPL-2.0-only
"""Running nmtctl on saved snapshots. Each case has an empty directory."""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from example import *

sys.path.append(os.environ["NMT_TOP"] + "/selftests/lib")
from tap import case, run_cases, same

SAMPLE = Path(__file__).resolve().with_name("schema-1.json")


def enter_directory():
    os.chdir(tempfile.mkdtemp())


def remove_directory():
    shutil.rmtree(os.getcwd())


def main():
    os.environ.update(LC_ALL="C.UTF-8", COLUMNS="80")
    run_cases(enter_directory, remove_directory)


def run(*words, status=0, env={}, **options):
    """Output that is not UTF-8 raises an error."""
    done = subprocess.run(list(map(str, words)), capture_output=True, env={**os.environ, **env},
                          **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, f"{done.args} gave {done.returncode}: {done.stderr}"
    return done


def nmtctl(*words, **options):
    return run("nmtctl", *words, **options).stdout


def as_json(*words):
    return json.loads(nmtctl(*words, "--format", "json"))


def report(example, *words):
    return nmtctl("report", example.save(), *words)


def refuses(status, text, *words):
    """nmtctl exits with this status, says this, and writes no data."""
    done = run("nmtctl", *words, status=status)
    same(done.stdout, "")
    has(done.stderr, text)


def squeezed(text):
    return re.sub("[ \n]+", " ", text)


def has(text, *parts):
    """The text holds each part, however it is wrapped and aligned."""
    for part in parts:
        assert part in squeezed(text), f"no {part!r} in:\n{text}"


def lacks(text, *parts):
    for part in parts:
        assert part not in squeezed(text), f"{part!r} in:\n{text}"


def has_line(text, pattern):
    assert re.search(f"^(?:{pattern})$", text, re.M), f"no line /{pattern}/ in:\n{text}"


def fits(text):
    assert max(len(line.expandtabs()) for line in text.splitlines()) <= 80, text


def sample():
    return json.loads(SAMPLE.read_text())


def the_site(data, number):
    [found] = [s for s in data["sites"] if s["id"] == number]
    return found


def category(data, name):
    [found] = [c for c in data["categories"] if c["name"] == name]
    return found


def codes(data):
    return [finding["code"] for finding in data["findings"]]


def check_metrics(text):
    run("promtool", "check", "metrics", input=text.encode())


def compare(after, before=None):
    """The diff as text and as JSON, whose splits must add up."""
    files = (before or Example()).save("before"), after.save("after")
    text, data = nmtctl("diff", *files), as_json("diff", *files, "--detail")
    fits(text)
    for figure in "count", "reserved", "committed", "resident":
        for part in "categories", "threads", "sites":
            same(sum(each["delta"][figure] for each in data[part]), data["total"]["delta"][figure])
    same(len({s["id"] for s in data["sites"]}), len(data["sites"]))
    return text, data
