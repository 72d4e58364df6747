# SPDX-License-Identifier: GPL-2.0-only
"""Pages in headless Chromium. A case fails if its page logs an error or loads anything."""
import atexit
import os
import shutil
import sys

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

sys.path.append(os.environ["NMT_TOP"] + "/selftests/format")
from harness import *

HOSTILE = '</script><img src=x onerror="document.title=1"></pre><!--<script>&lt;'
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1280,1000"]


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    atexit.register(driver.quit)
    return driver


driver = start()


def browser_log():
    return [entry["message"] for entry in driver.get_log("browser")]


def page_case(function):
    def checked():
        browser_log()
        function()
        same(browser_log(), [])
        same(script("return performance.getEntriesByType('resource').length"), 0)

    checked.__name__ = function.__name__
    case(checked)


def colour_case(function):
    """Debian 11's Chromium lacks light-dark(), which gives the page its colours."""
    if "NMT_OLDEST_ROOT" not in os.environ:
        page_case(function)


def script(text, *arguments):
    return driver.execute_script(text, *arguments)


def settle():
    """Waits for the next frame, by when the page has seen its size and its toggled rows."""
    driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")


def open_file(name):
    driver.get(Path(name).resolve().as_uri())
    settle()


def open_page(*words):
    """Opens the page that nmtctl writes for these words, and returns the JSON for the same."""
    nmtctl(*words, "--format", "html", "-o", "page.html")
    open_file("page.html")
    return as_json(*words)


def find(selector):
    return driver.find_element("css selector", selector)


def each(selector, expression):
    """The value of a JavaScript expression in e, for each element that the selector matches."""
    return script(f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})",
                  selector)


def texts(selector):
    return each(selector, "e.textContent")


def text_of(selector):
    [text] = texts(selector)
    return text


def values(selector):
    """The exact amounts inside each element."""
    return each(selector, "[...e.querySelectorAll('data')].map(d => d.value ? +d.value : null)")


def rows(selector):
    """The amount and the text of each ranked row."""
    return [tuple(row) for row in each(
        f"{selector} > .rows > .row",
        "[+e.querySelector('.size data').value, e.querySelector('.chain').textContent]")]


def answer_rows(answer):
    return [(row["bytes"], row["text"]) for row in answer]


def click(selector):
    element = find(selector)
    script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()
    settle()


def pick(name, value):
    click(f"input[name={name}][value={value}] + span")


def press(*keys, shift=False):
    actions = ActionChains(driver)
    if shift:
        actions.key_down(Keys.SHIFT)
    actions.send_keys(*keys).key_up(Keys.SHIFT).perform()
    settle()


def is_focused(selector):
    return script("return document.activeElement.matches(arguments[0])", selector)


def tab_to(selector):
    for _ in range(60):
        if is_focused(selector):
            return
        ActionChains(driver).send_keys(Keys.TAB).perform()
    raise AssertionError(f"Tab does not reach {selector}")


def boxes(kind=""):
    """The flame graph's boxes, row by row, as "NAME AMOUNT"."""
    return each(".box" + kind, "e.ariaLabel")


def box(name):
    return f".box[aria-label^={json.dumps(name + ' ')}]"


def current_box():
    """The name and the exact amount of the box that the keyboard is on."""
    return text_of("#flame-status b"), values("#flame-status")[0][0]


def stays_text(*selectors, name=HOSTILE):
    for selector in selectors:
        assert any(name in text for text in texts(selector)), f"{selector}: {texts(selector)}"
    same(each("img, script:not([type])", "e.outerHTML"), [])
    same(re.findall("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", script("return document.body.innerText")), [])
