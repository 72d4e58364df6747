#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The page of a history, from the stores of made-up services."""
import functools

from browser import *

sys.path.append(os.environ["NMT_TOP"] + "/selftests/store")
import stores
from stores import HOUR, MINUTE, START, UNIT, night, record, samples

stores.SIMULATE = os.environ["NMT_BUILD"] + "/html/simulate"
SERVICE = "-c", UNIT, "-l", "256M", "-p", 2


@functools.cache
def night_store(*words):
    record(night(), *words, store=f"night{len(words)}.db")
    return Path(f"night{len(words)}.db").read_bytes()


def record_night(*words):
    Path("s.db").write_bytes(night_store(*words))


def open_history(*words):
    return open_page("history", "--store", "s.db", "--detail", *words)


def legend():
    return dict(each("#bands > div", "[e.title, +e.querySelector('data').value]"))


def cursor():
    return int(find("#chart").get_attribute("aria-valuenow"))


def clock(sample):
    return sample["time"].replace("T", " ").replace("Z", " UTC")


def check_legend(data, kind, index):
    """The layers are the sample's, and with the rest they add up to all that it has."""
    sample, shown = data["samples"][index], legend()
    same((cursor(), shown.pop(f"In use at {clock(sample)}")), (index, sample["used"]))
    same(sum(shown.values()), max(sample["used"], sum(sample[kind])))
    shown.pop("Everything else", None)
    bands = {band["name"]: size for band, size in zip(data["bands"][kind], sample[kind])}
    assert shown and shown.items() <= bands.items(), (shown, bands)


def check_span(data, kind, first, last):
    before, after = data["samples"][first], data["samples"][last]
    grown = [(b - a, band["name"]) for band, a, b in zip(data["bands"][kind], before[kind], after[kind])]
    same(rows("#span"), sorted((row for row in grown if row[0] > 0), key=lambda row: -row[0])[:5])
    same(values("#span-change"), [[before["used"], after["used"], after["used"] - before["used"]]])


def shape(selector):
    """The left, top, right and bottom of a part of the chart, as shares of its plot."""
    return script("""
        const box = document.querySelector(arguments[0]).getBBox();
        const zero = document.querySelector("#chart .grid").getBBox();
        return [(box.x - zero.x) / zero.width, zero.y - box.y,
                (box.x + box.width - zero.x) / zero.width, zero.y - box.y - box.height]""", selector)


@page_case
def a_history_has_the_figures_of_its_json():
    for words in ("-l", "256M"), SERVICE:
        record_night(*words)
        data = open_history()
        kills = [each for each in data["incidents"] if each["kind"] == "oom-kill"]
        same((text_of("#trend"), rows("#answer")), (data["trend"]["text"], answer_rows(data["answer"][:3])))
        has(text_of("#answer .warning"), clock(kills[2]), "3 kills", kills[2]["text"], "keep_session")
        same(values("#tiles .tile"),
             [[max(s["used"] for s in data["samples"])], [data["samples"][-1]["used"], 256 * M]])
        same(each("#incidents summary", "[e.firstChild.textContent, +e.querySelector('data').value]"),
             [[clock(kill), kill["answer"][0]["bytes"]] for kill in kills[::-1]])
        check_legend(data, "sites", len(data["samples"]) - 1)
        pick("kind", "categories")
        check_legend(data, "categories", len(data["samples"]) - 1)
        same("above the line" in text_of("#excess"), words == SERVICE)
        click("#answer summary")
        click("#answer .locate")
        same(values("#found"), [[data["answer"][0]["bytes"]]])
    click("#every-incident")
    click("#incidents .more")
    same(texts("#incidents .kind"), [each["kind"] for each in data["incidents"][::-1]])


@page_case
def the_chart_is_to_scale_and_shows_gaps():
    record(samples([64 * M] * 11) + samples([128 * M] * 11, START + 5 * HOUR), "-l", "256M", "-s", 0)
    open_history()
    limit = shape(".limit")[1]
    for selector in ".area.band-0", ".used":
        left, top, right, _ = shape(selector)
        assert abs(top / limit - 0.5) < 0.005 and abs(left) < 0.005 and abs(right - 1) < 0.005
    left, _, right, _ = shape(".gap")
    assert abs(left - 10 / 310) < 0.005 and abs(right - 300 / 310) < 0.005, (left, right)
    same(find(".area.band-0").get_attribute("d").count("M"), 2)
    same(text_of("#limit-label"), "cgroup limit 256M")
    record(samples([64 * M] * 3), "-l", "8G", store="far.db")
    open_page("history", "--store", "far.db")
    same(text_of("#limit-label"), "cgroup limit 8G, far above")
    assert shape(".used")[1] > 200


@page_case
def a_drag_chooses_a_span_and_the_flame_graph_follows():
    record(samples([(8 + i * i) * M for i in range(11)]), *SERVICE)
    data = open_history()
    chart = find("#chart")
    ActionChains(driver).move_to_element(chart).move_by_offset(250, 0).click_and_hold().move_by_offset(
        -580, 0).release().perform()
    settle()
    check_span(data, "sites", 2, 7)
    check_legend(data, "sites", 2)
    has(" ".join(boxes()), "keep_session +45M")
    lacks(" ".join(boxes()), "(cut)")
    pick("view", "held")
    has(" ".join(boxes()), "keep_session 57M")
    pick("kind", "categories")
    check_span(data, "categories", 2, 7)
    click("#zoom")
    same(texts("#chart .tick")[::len(texts("#chart .tick")) - 1], ["00:02:00", "00:07:00"])
    click("#whole")
    same((text_of("#span"), texts("#chart .tick")[-1]), ("", "00:10"))
    has(" ".join(boxes()), "keep_session 108M")


@page_case
def the_keyboard_chooses_a_span():
    record_night(*SERVICE)
    data = open_history()
    tab_to("#chart")
    press(Keys.HOME, Keys.RIGHT * 5)
    check_legend(data, "sites", 5)
    press(Keys.RIGHT * 3, Keys.PAGE_DOWN, shift=True)
    check_span(data, "sites", 5, 29)
    same(texts("#span .finding"), [])
    press(Keys.ENTER, Keys.HOME)
    same(cursor(), 5)
    press(Keys.ESCAPE)
    press(Keys.END, shift=True)
    check_span(data, "sites", 5, 209)
    has(text_of("#span .finding"), "3 processes ended in this span")


@colour_case
def an_incident_chooses_what_led_up_to_it():
    record_night(*SERVICE)
    record([("sample", START + 7 * HOUR, 140 * M), ("spike", START + 7 * HOUR + MINUTE, 220 * M)], *SERVICE)
    data = open_history()
    same([len(texts(f".mark.{mark}")) for mark in ("kill", "spike", "start")], [3, 1, 4])
    ActionChains(driver).move_to_element(driver.find_elements("css selector", ".mark.kill rect")[1]).perform()
    has(find("#tooltip").text, "03:59:55", "oom-killed")
    ActionChains(driver).click().perform()
    check_span(data, "sites", 60, 119)
    tab_to("#incidents summary")
    press(Keys.ENTER)
    press(Keys.TAB, Keys.ENTER)
    assert is_focused("#chart")
    check_span(data, "sites", 210, 211)
    record_night("-l", "256M")
    data = open_history()
    click(".mark.kill path")
    check_span(data, "sites", 0, 60)
    same(data["samples"][60]["time_ms"], data["incidents"][1]["time_ms"])


@page_case
def times_are_in_utc_or_the_readers_zone():
    record_night(*SERVICE)
    driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "America/St_Johns"})
    open_history()
    same(texts("#chart .tick")[:2], ["2026-03-01", "01:00"])
    pick("zone", "local")
    same(texts("#chart .tick")[:4], ["21:00", "22:00", "23:00", "2026-03-01"])
    same(texts("#incidents time")[-1], "2026-02-28 22:29:55 local")
    has(text_of("#facts"), "2026-02-28 20:30:01")


@page_case
def names_stay_text():
    """A native name would lose its <...> as if they held template arguments, but not after a "."."""
    name = HOSTILE.replace("<", ".<")
    record(night()[:64], "-c", "/" + HOSTILE, "-f", name, "-l", "256M")
    open_history()
    click("#incidents summary")
    click("#incidents .inside button")
    stays_text("#facts")
    stays_text("#answer .warning", "#answer .chain", "#bands", "#span", "#incidents", ".box", name=name)


@page_case
def a_crowded_history_and_one_with_little_in_it_both_open():
    starts = [("start", START + HOUR + i) for i in range(50)]
    record(samples([20 * M] * 10, step=3 * HOUR) + starts, "-s", 0)
    data = open_history()
    assert len(data["incidents"]) > 2 >= len(texts(".mark")) > 0
    open_history("--until", "2026-03-01T00:00:00Z")
    same(len(legend()), 2)
    open_history("--since", "2026-04-01T00:00:00Z")
    has(text_of("#answer"), "No sample is from this span", "The store has samples from")


@page_case
def a_moment_and_one_member_are_pages_too():
    record_night(*SERVICE)
    data = open_page("history", "--store", "s.db", "--at", "2026-03-01T01:00:00Z")
    same(rows("#answer"), answer_rows(data["answer"][:5]))
    data = open_history("--pid", 2000)
    has(text_of("#facts"), f"{48 + data['omitted_samples']} samples", "48 drawn")
    check_legend(data, "sites", len(data["samples"]) - 1)


main()
