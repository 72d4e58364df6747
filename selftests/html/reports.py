#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The pages of snapshots and diffs, of a process and of a cgroup."""
import gzip
import pty
import time

from browser import *
from tap import comment

RELEASED = Path(os.environ["NMT_TOP"], "selftests/release/saved")


def released(name):
    Path(name).write_bytes(gzip.decompress((RELEASED / f"{name}.json.gz").read_bytes()))
    return name


def with_sites(example, stacks):
    """Adds a site and a region for each (size, innermost function, ..., outermost function)."""
    for number, (size, *functions) in enumerate(stacks, 100):
        frames = [app(name, file="/src/app.c", line=len(name)) for name in functions]
        example.add([site(number, libc("mmap64"), *frames)],
                    [region(number * G, size, size // 2, number)])
    return example


def shop(cache=40 * M, log=8 * M, **more):
    return with_sites(Example(**more), [(cache, "grow", "cache_put", "serve"),
                                        (20 * M, "grow", "parse", "serve"), (log, "log_line")])


def save_cgroup(name, processes, spool, killed=(), holder="/tmp/spool", title="worker"):
    members = [{"pid": p.pid, "id": p.id, "start_ticks": 1, "comm": p.comm, "title": title,
                "anonymous": sum(r["resident"] for r in p.regions if not r.get("path")),
                "descriptors": 4, "killed": p in killed} for p in [*processes, *killed]]
    parts = dict.fromkeys(["page_cache", "slab", "page_tables", "sockets", "other"], M)
    parts.update(anonymous=sum(m["anonymous"] for m in members if not m["killed"]), shared_memory=spool)
    Path(name).write_text(json.dumps({
        "schema": 1, "scope": "cgroup", "cgroup": "/shop", "limit": 256 * M, "reclaimable_slab": 0,
        "charged": {"total": sum(parts.values()), "swap": 0, **parts}, "members": members,
        "holders": [{"kind": "tmpfs", "name": holder, "count": 1, "bytes": spool, "size": spool}],
        "processes": [*processes, *killed]}))
    return name


def check_answer(data):
    same(rows("#answer"), answer_rows(data["answer"][:5]))
    same(sorted(each("#answer .finding", "[e.dataset.code, e.textContent]")),
         sorted([f["code"], f["text"].replace("`", "")] for f in data["findings"]))


def check_categories(data):
    figures = [title.strip("~").lower() for title in texts("#categories th")[1:]]
    parts = data["categories"] + [{**data["total"], "name": "Total"}]
    assert {"reserved", "committed"} <= set(figures), figures
    same(texts("#categories td.name"), [part["name"] for part in parts])
    same(values("#categories td.number"),
         [[part[f], *filter(None, [part.get("delta", {}).get(f)])] for part in parts for f in figures])


def figure_of(record, figure):
    return record["at_peak"][figure[8:]] if figure.startswith("at_peak_") else record[figure]


@page_case
def a_snapshot_has_the_figures_of_its_json():
    for name in SAMPLE, released("snapshot"), released("oom-kill"):
        data = open_page("report", name, "--detail")
        check_answer(data)
        check_categories(data)
        same(driver.title, f"{data['comm']} {data['pid']} - nmt")
        figures = each("#figure option", "e.value")
        assert {"committed", "reserved", "count"} <= set(figures), figures
        for figure in figures:
            Select(find("#figure")).select_by_value(figure)
            same((figure, current_box()[1]), (figure, figure_of(data["total"], figure)))
    has(text_of("#answer .warning"), "was oom-killed at")


@page_case
def a_diff_has_the_figures_of_its_json():
    data = open_page("diff", released("baseline"), released("snapshot"))
    check_answer(data)
    check_categories(data)
    same(find("#figure").get_attribute("value"), data["answer"][0]["figure"])
    for figure in each("#figure option", "e.value"):
        Select(find("#figure")).select_by_value(figure)
        same(values("#caption"), [[data["total"]["delta"][figure]]])


@page_case
def the_answer_is_on_the_first_screen_and_sizes_are_rounded_as_in_the_text():
    sizes = [1023 * M + 512 * K, 1023 * M + 508 * K, 10 * M - 48 * K, 10 * M - 52 * K, 1076 * K, 4 * K]
    name = with_sites(Example(), [(size, f"f{i}") for i, size in enumerate(sizes)]).save()
    open_page("report", name, "--top", "all")
    assert find("#answer .row").rect["y"] < 200
    click("#answer .more")
    shown = texts("#answer .size data")
    same(len(shown), 9)
    same(shown, re.findall(r"^ +(\S+) +\S+  \S", text_of("#text").split("LARGEST SITES")[1], re.M)[:9])
    same(text_of("#text"), nmtctl("report", name, "--top", "all", env={"COLUMNS": "100"}))


@page_case
def a_click_zooms_and_boxes_are_as_wide_as_their_share():
    open_page("report", shop().save())
    width = lambda name: find(box(name)).rect["width"] / find("#flame").rect["width"]
    assert abs(width("serve") - 60 / 117) < 0.005, width("serve")
    click(box("serve"))
    same(boxes(), ["app 4242 117M", "main 83M", "serve 60M", "cache_put 40M", "parse 20M", "grow 40M",
                   "grow 20M"])
    assert abs(width("parse") - 1 / 3) < 0.005, width("parse")
    same(rows("#stack-list"), [(40 * M, "grow ← cache_put ← serve ← main"),
                               (20 * M, "grow ← parse ← serve ← main")])
    ActionChains(driver).move_to_element(find(box("parse"))).perform()
    same(find("#tooltip").text, "parse\n20M · 17% · 1 stack · app.c")
    Select(find("#figure")).select_by_value("resident")
    same(current_box(), ("serve", 30 * M))
    click(box("main"))
    assert "log_line 4M" in boxes()
    click("#reset")
    same(current_box()[0], "app 4242")


@page_case
def the_switches_add_frames_and_turn_the_graph_over():
    open_page("report", shop().save())
    lacks(" ".join(boxes()), "mmap64", "_start")
    click("#innermost-first")
    same(boxes("[aria-level='2']")[0], "grow 60M")
    click("#every-frame")
    same(boxes("[aria-level='2']")[0], "mmap64 71M")
    has(" ".join(boxes()), "_start")


@page_case
def a_search_marks_and_sums_its_stacks():
    open_page("report", shop().save())
    press("/", "GROW")
    same((boxes(".found"), text_of("#found")), (["grow 40M", "grow 20M"], "2 stacks: 60M, 51%"))
    assert "log_line 8M" in boxes(".dim") and "serve 60M" not in boxes(".dim")
    same(len(rows("#stack-list")), 2)
    click("#only-found")
    same(current_box(), ("app 4242", 60 * M))
    click("#reset")
    same((current_box()[1], boxes(".found"), text_of("#found")), (117 * M, [], ""))
    press("/", "mprotect")
    same(text_of("#found"), "1 stack: 12M, 10%")
    press("(")
    has(text_of("#stack-list"), "no such stacks")


@page_case
def the_keyboard_reaches_everything():
    open_page("diff", Example().save("before"), shop().save())
    tab_to("#answer summary")
    press(Keys.ENTER)
    same(texts("#answer .stack li")[:2], ["mmap64 libc.so.6", "grow /src/app.c:4"])
    press(Keys.TAB, Keys.ENTER)
    assert is_focused("#flame")
    same(text_of("#found"), "1 stack: +40M, 59%")
    for keys, name in [(Keys.DOWN * 2, "serve"), (Keys.RIGHT, "log_line"), (Keys.RIGHT, "log_line"),
                       (Keys.LEFT + Keys.DOWN + Keys.RIGHT, "parse"), (Keys.UP, "serve")]:
        press(keys)
        same(current_box()[0], name)
    press(Keys.ENTER)
    same(boxes(".above"), ["app 4242 +68M", "main +68M"])
    press(Keys.BACKSPACE)
    same(current_box()[0], "main")
    press(Keys.ESCAPE)
    same(boxes(".above"), [])
    open_file("page.html")
    tab_to("#figure")
    press(Keys.UP)
    tab_to("[name=view]")
    press(Keys.LEFT)
    same(each("#figure, [name=view]:checked", "e.value"), ["resident", "held"])
    for selector in "#search", "#every-frame", "#flame", "#categories th button", "[name=theme]":
        tab_to(selector)


@page_case
def a_diff_shows_what_grew_what_shrank_and_what_is_held():
    open_page("diff", shop().save("before"), shop(cache=64 * M, log=2 * M).grow_heap(M).save())
    same(current_box()[1], 25 * M)
    has(" ".join(boxes()), "(only extended Heap) +1M")
    pick("view", "held")
    same(current_box()[1], 136 * M)
    same(rows("#shrunk"), [(-6 * M, "log_line ← main")])
    click("#shrunk summary")
    click("#shrunk .locate")
    same(boxes(), ["app 4242 -6M", "main -6M", "log_line -6M"])


@page_case
def the_same_stack_in_a_rebuilt_program_is_not_growth():
    rebuilt = shop(cache=41 * M, pid=5000, id=8)
    for frame in rebuilt.frames():
        frame["build_id"] = "ff"
    open_page("diff", shop().save("before"), rebuilt.save())
    same(rows("#stack-list"), [(M, "grow ← cache_put ← serve ← main")])
    has(text_of("#facts"), "compared with app 4242")


@page_case
def a_table_sorts_by_any_column():
    open_page("report", shop().save())
    resident = lambda: [row[2] for row in values("#categories tbody tr")]
    for descending in True, False:
        click("#categories th:nth-child(4) button")
        same(resident(), sorted(resident(), reverse=descending))
    click("#categories th button")
    same(texts("#categories td.name"), ["Anonymous", "Heap", "Image", "Mapped File", "Total"])


@page_case
def a_cgroup_has_the_figures_of_its_json_and_the_stacks_of_each_process():
    dead = shop(cache=100 * M, pid=3, id=3, state="oom-killed", exit={"signal": 9})
    before = save_cgroup("before", [shop(pid=1, id=1), shop(pid=2, id=2)], 2 * M)
    after = save_cgroup("after", [shop(80 * M, pid=1, id=1), shop(60 * M, pid=2, id=2)], 12 * M, [dead])
    for words in ("report", after), ("diff", before, after):
        data = open_page(*words)
        check_answer(data)
        charged, pair = data["charged"], lambda record, key: [
            record[key], *filter(None, [record.get("delta", {}).get(key)])]
        same(values("#tiles .tile")[0], [*pair(charged, "total"), data["limit"]])
        same(values("#charges tr:has(td)"), [pair(charged, part) for part in (
            "anonymous", "shared_memory", "page_cache", "slab", "page_tables", "sockets", "other", "total")])
        same(values("#members td:nth-child(3)"), [pair(m, "anonymous") for m in data["members"]])
        same(values("#holders td:last-child"), [pair(h, "bytes") for h in data["holders"]])
    same(current_box(), ("/shop", 30 * M))
    click("#answer summary")
    click("#answer .locate")
    same((current_box(), text_of("#found")), (("app 1", 20 * M), "1 stack: +20M, 100%"))
    Select(find("#process")).select_by_index(2)
    same(current_box(), ("app 2", 10 * M))
    click("#members tr:last-child .link")
    has(text_of("#own-answer"), "was oom-killed")
    same(rows("#own-answer"), answer_rows(data["processes"][2]["answer"][:5]))


def hostile():
    """The name is that of a native function, and of a Python one, whose name is not shortened."""
    name = HOSTILE + "\x1b[31m\u202e\n"
    example = with_sites(Example(comm=name, cgroup=name, children=[{"comm": name}]), [(G, name, name)])
    example.set("sites", -1, "frames", 2, kind="python", object=None)
    example.set("health", degraded=[name]).set("regions", 1, category=name, thread_name=name, tid=9)
    example.set("sites", -1, complete=False, cut=name).set("sites", -1, "frames", 1, file=name, object=name)
    return example


@page_case
def names_stay_text():
    open_page("report", hostile().save())
    click("#answer summary")
    click("#as-text summary")
    click(box("</script>"))
    ActionChains(driver).move_to_element(find(box("</script>"))).perform()
    stays_text("title", "h1", "#facts", ".warning", "#answer .chain", ".stack b", ".stack span", ".box",
               "#tooltip", "#flame-status", "#stack-list", "#categories", "#threads", "#children")
    has(text_of("#text"), HOSTILE)
    has(text_of("h1"), r"\x1b[31m\xe2\x80\xae\x0a")
    open_page("report", save_cgroup("cgroup", [hostile()], 8 * M, holder=HOSTILE, title=HOSTILE))
    stays_text("#answer", "#process", "#members", "#holders", ".box")


@page_case
def the_policy_would_stop_markup_that_got_in():
    page = report(shop(), "--format", "html")
    Path("page.html").write_text(page.replace("</body>", """
        <script>window.ran = 1</script><img src=x onerror="window.ran = 2">
        <style>h1 { display: none }</style></body>"""))
    open_file("page.html")
    same((script("return window.ran"), find("h1").text), (None, "app 4242"))
    has(" ".join(browser_log()), "script-src", "style-src", "default-src")
    open_page("report", "in")


@page_case
def a_viewer_without_scripts_shows_the_text():
    Path("page.html").write_text(report(shop(), "--format", "html"))
    driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        driver.get(Path("page.html").resolve().as_uri())
        has(find("body").text, "save the file and open it", "40M 20M grow ← cache_put")
    finally:
        driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def check_theme(is_dark):
    """Text has the contrast that WCAG asks for."""
    pairs = each(".box.program, .box.library, .box.root, .finding, h2, #caption, #answer .up", """{
        let under = e;
        while (getComputedStyle(under).backgroundColor === "rgba(0, 0, 0, 0)")
            under = under.parentNode;
        return [getComputedStyle(e).color, getComputedStyle(under).backgroundColor];
    }""")
    assert len(pairs) > 10
    for ink, ground in pairs:
        ratio = (luminance(ink) + 0.05) / (luminance(ground) + 0.05)
        assert (ratio if is_dark else 1 / ratio) >= 4.5, (ink, ground)


@colour_case
def it_follows_the_readers_theme_unless_one_is_chosen():
    open_page("diff", Example().save("before"), shop().grow_heap(30 * M).save())
    for theme, other in ("dark", "light"), ("light", "dark"):
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                               {"features": [{"name": "prefers-color-scheme", "value": theme}]})
        check_theme(theme == "dark")
        pick("theme", other)
        check_theme(other == "dark")
        pick("theme", "auto")


@page_case
def ten_thousand_sites_make_a_small_page_in_which_each_can_be_found():
    stacks = [(4 * K * (1 + i % 7), f"leaf_{i}_", *(f"step_{depth}_{i % (2000 // depth)}"
                                                     for depth in range(1, 25))) for i in range(10000)]
    nmtctl("report", with_sites(Example(), stacks).save(), "--format", "html", "-o", "page.html")
    assert Path("page.html").stat().st_size < 6 * M
    whole = 49 * M + sum(stack[0] for stack in stacks)
    for name, act in [("opening", lambda: open_file("page.html")),
                      ("every frame", lambda: click("#every-frame")),
                      ("turning it over", lambda: click("#innermost-first")),
                      ("a search", lambda: press("/", "7"))]:
        began = time.monotonic()
        act()
        comment(f"{name}: {time.monotonic() - began:.2f} s")
        same(current_box()[1], whole)
        assert len(each("*", "0")) < 6000
    click("#only-found")
    find("#search").clear()
    press("/", "leaf_9876_")
    same(boxes(".found"), ["leaf_9876_ 28K"])


@page_case
def a_snapshot_without_its_sites_says_how_to_get_them():
    Path("summary").write_text(report(shop(), "--format", "json"))
    check_categories(open_page("report", "summary"))
    has(text_of("#answer"), "save the snapshot with --detail")
    open_page("diff", "summary", "in")
    has(text_of("#answer"), "save both snapshots with --detail")
    Path("top").write_text(report(shop(), "--format", "json", "--detail", "--top", 2))
    open_page("report", "top")
    has(text_of("#answer"), "lacks 5 sites")
    for seed in sorted(Path(os.environ["NMT_TOP"], "selftests/fuzz/seeds/snapshot").iterdir()):
        check_answer(open_page("report", seed))


@case
def a_page_is_not_written_to_a_terminal():
    _, terminal = pty.openpty()
    done = subprocess.run(["nmtctl", "report", shop().save(), "--format", "html"], stdout=terminal,
                          stderr=subprocess.PIPE, text=True, timeout=60)
    same(done.returncode, 1)
    has(done.stderr, "write it to a file with -o")


main()
