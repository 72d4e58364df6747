#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Python frames, with Debian's interpreter."""
import shutil

from runtimes import *


@case
def stacks_equal_the_tracebacks():
    program = python_stacks_are_its_own("/usr/bin/python3")
    program("too_deep")
    own, site = traced_sites(program)[-1]
    same((lines(site, "python"), site["cut_code"]), (own[:372], "too-deep"))
    same(names(site)[names(site).index("leave") - 1], LOOP)

    # A function that is called malloc is not the allocator.
    same({s["category"] for s in through(program.snapshot(), "malloc") if "leave" in names(s)},
         {"Shared Memory"})


@case
def a_stack_that_waits_for_a_table_keeps_its_lines():
    program = python().attach("--follow")
    program("new_library")
    [(own, site)] = traced_sites(program)
    same(lines(site, "python"), own)
    assert site["complete"], site
    order = [n for n in names(site) if n in ("leave", "sqlite3_step", "new_library")]
    same(order, ["leave", "sqlite3_step", "new_library"])

    program.pid = program("forked")
    for own, site in traced_sites(program):
        same(lines(site, "python"), own)


@case
def the_first_row_names_the_line():
    program = python()
    nmtctl("baseline", "--pid", program.pid)
    program("compress")
    shows(first_row("--pid", program.pid),
          rf"deflateInit2_ .*compress \(traced.py:{line_of('streams.append')}\)")


@hunt_case
def a_growing_dict_is_charged_to_the_line_that_fills_it():
    a_growing_dict_is_its_lines("/usr/bin/python3")


@case
def sampled_objects_are_followed_through_realloc_and_free():
    small_objects_come_and_go("/usr/bin/python3", "--malloc", "--sample-interval", "8k")


@case
def so_they_are_under_the_debugging_hooks():
    small_objects_come_and_go("/usr/bin/python3", "--malloc", "--sample-interval", "8k",
                              env={**os.environ, "PYTHONMALLOC": "debug"})


@case
def so_they_are_in_exact_mode():
    small_objects_come_and_go("/usr/bin/python3", "--malloc=exact")


@case
def names_stay_text():
    program = python().attach()
    program("awkward")
    found = sorted(lines(site, "python")[0][:2] for own, site in traced_sites(program))
    same(found, [["a\x1b[2J\n;\"b", "a\x1b[2J\n;\"b?.py"], ["n" * 511, "n" * 511]])
    nmtctl("snapshot", "--pid", program.pid, "--detail", "--format", "json", "-o", "saved.json")
    for form in "text", "folded", "hotspot":
        text = nmtctl("report", "saved.json", "--format", form, "--top", "all", "--detail")
        assert "\x1b" not in text and "[2J" in text and "awkward" in text, text
    assert "\x1b" not in "".join(map(read, subprocess.getoutput("ls /sys/kernel/debug/nmt/*/sites").split()))


@case
def names_outlive_an_oom_kill():
    group = cgroup("python")
    program = python().attach()
    write(group + "/memory.max", 48 * MIB)
    write(group + "/cgroup.procs", program.pid)
    program.send("hoard")
    same(program.process.wait(), -signal.SIGKILL)
    shutil.rmtree("symbols")
    snapshot = program.snapshot()
    same(snapshot["state"], "oom-killed")
    largest = max(snapshot["sites"], key=lambda site: site["committed"])
    same(lines(largest, "python")[0], ["hoard", TRACED, line_of("mmap.MAP_PRIVATE")])


@case
def an_unknown_version_keeps_its_native_stacks():
    """A copy of the interpreter that says it is 3.99."""
    path = os.path.realpath("/usr/bin/python3")
    symbols = subprocess.check_output(["objdump", "-Tp", path], text=True)
    address = int(re.search(r"^(\w+) .* Py_Version$", symbols, re.M)[1], 16)
    offset, start = (int(n, 16) for n in re.search(r"LOAD off +(\w+) vaddr (\w+)", symbols).groups())
    with open(shutil.copy(path, "python3.99"), "r+b") as file:
        file.seek(address - start + offset + 2)
        same(file.read(2), bytes([sys.version_info.minor, 3]))
        file.seek(-2, os.SEEK_CUR)
        file.write(bytes([99]))
    program = python("./python3.99").attach()
    program("leave")
    [(own, site)] = traced_sites(program)
    assert site["complete"] and LOOP in names(site) and not lines(site, "python"), site
    assert "native-only" in [finding["code"] for finding in program.snapshot()["findings"]]
    shows(nmtctl("snapshot", "--pid", program.pid), "does not know Python 3.99")


main()
