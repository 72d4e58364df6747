#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A process chooses its names. Whatever they hold, they stay text."""
from harness import *

NAME = 'q"b\\\nEVIL;<i>&\x1b[31m\x9b\u202e%n%s@BYTES@日 1'


def hostile():
    """Saves a snapshot with a hostile name wherever one can go."""
    example = Example(comm=NAME, cgroup=NAME, children=[{"comm": NAME}]).grow_heap(M)
    example.set("health", degraded=[NAME]).set_regions(path=NAME, tag=NAME, thread_name=NAME)
    example.set("regions", 0, stack_tid=9, stack_name=NAME).set("regions", 1, category=NAME)
    example.set("sites", 2, tag=NAME, complete=False, cut=NAME)
    for index in 3, 4:
        example.set("sites", 1, "frames", index, function=NAME, object=NAME, file=NAME)
    file = Path(example.save())
    file.write_bytes(file.read_bytes().replace(b"@BYTES@", b"\xff\xc0\xaf\xed\xa0\x80\xe6"))
    return file


def plain_text(text):
    """run() has checked that it is UTF-8."""
    has(text, "EVIL")
    same(re.findall("^EVIL|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", text, re.M), [])
    return text


@case
def text_and_hotspot():
    for form in "text", "hotspot":
        plain_text(nmtctl("report", hostile(), "--detail", "--format", form))
        plain_text(nmtctl("diff", Example().save("plain"), "in", "--detail", "--group", "thread",
                          "--format", form))
    plain_text(nmtctl("analyze", "in"))


@case
def json_keeps_the_name():
    saved = plain_text(nmtctl("report", hostile(), "--detail", "--format", "json"))
    same(json.loads(saved)["comm"], NAME.replace("@BYTES@", r"\xff\xc0\xaf\xed\xa0\x80\xe6"))
    Path("out").write_text(saved)
    same(nmtctl("report", "out", "--detail", "--format", "json"), saved)
    same(nmtctl("report", "out", "--detail"), nmtctl("report", "in", "--detail"))
    same(len(json.loads(plain_text(nmtctl("analyze", "in", "--format", "json")))["largest"]), 7)


@case
def folded_keeps_its_frames_and_weights():
    text = plain_text(nmtctl("report", hostile(), "--format", "folded"))
    same([len(line.split(";")) for line in text.splitlines()], [2, 10, 8])
    same(re.findall(r" \d+ \d+$", text, re.M), [])


@case
def prometheus():
    check_metrics(plain_text(nmtctl("report", hostile(), "--format", "prometheus")))


@case
def prometheus_repeats_no_series():
    example = Example().set("regions", 0, category="a\n").set("regions", 1, category=r"a\x0a")
    lines = report(example, "--format", "prometheus").splitlines()
    series = [line.rsplit(" ", 1)[0] for line in lines if not line.startswith("#")]
    same(len(set(series)), len(series))


@case
def pprof():
    nmtctl("report", hostile(), "--format", "pprof", "-o", "out.gz")
    plain_text(run("go", "tool", "pprof", "-raw", "out.gz").stdout)


@case
def svg():
    picture = plain_text(nmtctl("analyze", hostile(), "--format", "svg"))
    count = run("xmllint", "--xpath", 'count(//*[local-name() = "i"])', "-", input=picture.encode())
    same(count.stdout.strip(), "0")


@case
def an_advised_command_has_the_name_as_one_word():
    for name in "/a b", "/it's", r"/a\x2db", "/$(b);c", "/a`b`'c", "/a\x1b[2J\u202e1":
        example = Example(state="oom-killed", exit={"signal": 9}, count_age_ms=0,
                          charged={"cgroup": name, "total": 9 * G, "anonymous": G, "shared_memory": 8 * G})
        [text] = [each["text"] for each in as_json("report", example.save())["findings"] if "--cgroup" in each["text"]]
        [command] = re.findall("`nmtctl baseline --cgroup ([^`]*)`", text)
        assert command.isprintable(), command
        same(run("bash", "-c", f"printf '<%s>' {command}").stdout, f"<{name}>")


@case
def messages():
    refuses(1, r"cannot open a\x0aEVIL\x1b[2J", "report", "a\nEVIL\x1b[2J")


main()
