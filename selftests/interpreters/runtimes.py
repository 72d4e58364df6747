# SPDX-License-Identifier: GPL-2.0-only
"""The checks that every version of Python and Java must pass."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

TRACED = os.environ["NMT_TOP"] + "/selftests/interpreters/traced.py"
CLASSES = os.environ["NMT_BUILD"] + "/" + os.path.basename(os.path.dirname(os.path.abspath(sys.argv[0])))
LOOP = "_PyEval_EvalFrameDefault"
# These make it certain which frames are compiled, and change nothing in their layout.
STEADY_JIT = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Traced::leave",
              "-XX:CompileCommand=dontinline,Traced::prepare", "-XX:CompileCommand=compileonly,Traced*::*"]


def python(path="/usr/bin/python3", **options):
    return Program(path, "-B", TRACED, **options)


def java(path="java", *flags, **options):
    return Program(path, *flags, "-cp", CLASSES, "Traced", **options)


def lines(site, kind):
    return [[f["function"], f["file"], f["line"]] for f in site["frames"] if f["kind"] == kind]


def traced_sites(program, snapshot=None):
    """Each stack that the program has written down, with the site of its mapping."""
    program("dump")
    snapshot = snapshot or program.snapshot()
    sites = {site["id"]: site for site in snapshot["sites"]}
    by_size = {span(r)[1] - span(r)[0]: r for r in snapshot["regions"] if r["prot"][2] == "-"
               and (r["path"] or "").endswith(("zero (deleted)", "/mapped"))}
    own = json.loads(read("tracebacks.json"))
    return [(stack, sites[by_size[int(size)]["reserve_site"]]) for size, stack in own.items()]


def first_row(*words):
    return ranked_rows(first_screen("diff", *words))[0]


def line_of(text):
    return next(n for n, line in enumerate(read(TRACED).splitlines(), 1) if text in line)


def first_row_is_at(program, function, text):
    """On the first screen, and in the innermost Python frame of the row's largest site."""
    line = line_of(text)
    shows(first_row("--pid", program.pid), rf"\b{function} \(traced.py:{line}\)")
    data = report("diff", "--pid", program.pid)
    row = data["answer"][0]
    [site] = [site for site in data["sites"] if site["id"] == row["sites"][0]]
    same(lines(site, "python")[0], [function, TRACED, line])
    assert "only extended" not in row["text"], row
    return data["answer"]


def a_growing_dict_is_its_lines(path):
    program = python(path)
    nmtctl("baseline", "--pid", program.pid, "--malloc")
    program("serve")
    first, *others = first_row_is_at(program, "remember", "profiles[f")
    same(first["evidence"], "malloc")
    # Its small objects and its larger blocks share one row.
    same([row["text"].split()[0] for row in (first, *others) if "remember" in row["text"]], ["remember"])
    # It keeps about 15 MB, and each byte is listed once.
    assert first["bytes"] > 7 * MIB and sum(row["bytes"] for row in others) < first["bytes"] / 2, others


def small_objects_come_and_go(path, *options, **how):
    program = python(path, **how)
    # Python's table of arenas grows at the same line, and is never freed.
    program("hold")
    program("release")
    nmtctl("attach", "--pid", program.pid, *options)

    def held():
        snapshot = program.snapshot()
        assert snapshot["health"]["degraded_codes"] == ["older-blocks"], snapshot["health"]
        return sum(site["malloc"] for site in snapshot["sites"] if lines(site, "python")[:1] ==
                   [["lengthen", TRACED, line_of("items.append(None)")]])

    size = program("hold")
    # Python's debugging hooks add 24 bytes to each 320.
    assert 0.75 * size < held() < 1.35 * size, (held(), size)
    program("release")
    same(held(), 0)


def python_stacks_are_its_own(path, threads_have_lines=True):
    program = python(path).attach()
    program("variety")
    program("short_lived")
    pairs = traced_sites(program)
    assert len(pairs) > 170, len(pairs)
    for own, site in pairs:
        if not threads_have_lines and own[-1][0] != "<module>":
            own = [[function, file, None] for function, file, line in own]
        same(lines(site, "python"), own)
        # Before 3.11 each Python call has native frames too, so the deepest stack passes the limit of 500.
        assert site["complete"] or (site["cut_code"] == "too-deep" and len(site["frames"]) >= 500), site
        # Each run of Python frames follows the call of the interpreter that runs it.
        for before, frame in zip(site["frames"], site["frames"][1:]):
            if frame["kind"] == "python" and before["kind"] != "python":
                same(before["function"], LOOP)
    site = next(site for own, site in pairs if own[1][0] == "through_c")
    same(names(site).count("through_c"), 21)
    same([a for a, b in zip(names(site), names(site)[1:]) if a == b == "through_c"], [])
    return program


def java_stacks_are_its_own(path):
    program = java(path, *STEADY_JIT, "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation",
                   "-XX:LogFile=jit.log").attach()
    for command in "variety", "compiled", "deoptimised":
        program(command)
    pairs = traced_sites(program)
    assert len(pairs) > 30, len(pairs)
    for own, site in pairs:
        got = lines(site, "java")
        # The program's own list starts in note(), and the mapping is made inside the JDK.
        caller = next(i for i, frame in enumerate(got) if frame[0] == "Traced.leave")
        # Java 11 adds an address to the name of a lambda's class when it prints it.
        if "openjdk-11/" in path:
            own[2:] = [[re.sub(r"/0x\w+", "", function), *place] for function, *place in own[2:]]
        same(got[caller:], own[2:])
        assert got[0][0].endswith(".map0") and got[0][2] is None, got
        assert site["complete"] and not site["frame_pointer"], site
        same({f["kind"] for f in site["frames"]} - {"inlined"}, {"native", "java"})
    nested = names(next(site for own, site in pairs if "<clinit>" in own[3][0]))
    assert nested[nested.index("Traced$Settings.<clinit>") + 1].startswith("JavaCalls::"), nested
    program("tooDeep")
    own, site = traced_sites(program)[-1]
    got = lines(site, "java")
    got = got[[frame[0] for frame in got].index("Traced.leave"):]
    same((got, site["cut_code"]), (own[2:2 + max(len(got), 360)], "too-deep"))
    program.finish()
    shows(read("jit.log"), r"<nmethod [^>]*compiler='c1'[^>]*method='Traced outer",
          r"<nmethod [^>]*compiler='c2'[^>]*method='Traced outer", "<inline_success", "<deoptimized")


def jvm_areas_are_named(program):
    """After an attach, against the JVM's own account, which needs -XX:NativeMemoryTracking=detail."""
    snapshot = program.snapshot()
    jcmd = os.path.dirname(os.readlink(f"/proc/{program.pid}/exe")) + "/jcmd"
    own = subprocess.check_output([jcmd, "-J-Xint", str(program.pid), "VM.native_memory", "detail"], text=True)
    wanted = {"Java Heap": "Java Heap", "Code": "Java Code Cache", "Class": "Java Metaspace",
              "Metaspace": "Java Metaspace", "Shared class space": "Java Class Archive"}
    seen = set()
    for start, end, name in re.findall(r"^\[(\w+) - (\w+)\] reserved .* for (.*) from", own, re.M):
        start, end = int(start, 16), int(end, 16)
        if name in wanted and end - start >= 8 * MIB:
            got = {region_at(snapshot, at)["category"] for at in (start, (start + end) // 2)}
            same((name, got), (name, {wanted[name]}))
            seen.add(wanted[name])
    assert seen >= {"Java Heap", "Java Code Cache", "Java Metaspace"}, own
    assert category(snapshot, "Java GC")["reserved"]
    return snapshot
