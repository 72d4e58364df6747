#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Each service is hunted as the guide says: by its cgroup, and again with --malloc if that is advised."""
import os
import shutil
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/services")
from groups import *

SOURCES = os.environ["NMT_TOP"] + "/selftests/hunts/"
BUILT = os.environ["NMT_BUILD"] + "/hunts/"
OWNER = r".*?\(pid \d+\): "


class Service:
    """It has served enough requests to fill its honest caches before any hunt begins."""

    def __init__(self, *words, requests):
        self.group, self.requests = Group(), requests
        self.program = self.group.start(*words, greet=False)
        self.program(requests // 4)

    def hunt(self, first_row, *options):
        """The first screen, whose first row must hold about what the kernel has charged meanwhile."""
        nmtctl("baseline", "--cgroup", self.group.path, *options)
        before = self.group.charge()
        self.program(self.requests)
        grown = self.group.charge() - before
        screen = self.group.screen("diff")
        blames(screen, rf"~?\+\d+M {first_row}")
        near(int(re.search(r"\d+", ranked_rows(screen)[0])[0]) * MIB, grown, 0.4)
        for false_lead in "no recorded stack", "huge pages":
            assert false_lead not in " ".join(screen.split()), f"{false_lead} in:\n{screen}"
        return screen

    def hunt_in_heap(self, holder):
        """The first round must not pass the heap's extender off as its holder."""
        shows(self.hunt(OWNER + "Heap, only extended by"),
              f"To see who holds the blocks, run `nmtctl baseline --cgroup {self.group.path} --malloc`")
        return self.hunt(OWNER + holder, "--malloc")

    def detail_gives_the_line(self, source):
        """In the first of the stacks that pass through that file."""
        text = nmtctl("diff", "--cgroup", self.group.path, "--detail")
        stacks = [paragraph for paragraph in text.split("\n\n") if f"  {source}:" in paragraph]
        assert stacks, f"no {source} in:\n{text}"
        shows(stacks[0], rf"{marked_line(source)}\b")


def marked_line(source):
    [line] = [n for n, text in enumerate(read(SOURCES + source).splitlines(), 1)
              if re.search(r"(#|//|/\*) grows", text)]
    return f"{source}:{line}"


@hunt_case
def threads_that_nobody_joins():
    service = Service(BUILT + "thumbnails", requests=400)
    shows(service.hunt(OWNER + "pthread_create ← dispatch"), "stacks of ended threads", "joined or detached")
    service.detail_gives_the_line("thumbnails.c")


@hunt_case
def a_cycle_of_shared_pointers():
    service = Service(BUILT + "chat", requests=5000)
    # The compiler may end prepare() with a jump, which leaves no frame.
    service.hunt_in_heap("(chat::Connection::prepare ← )?chat::Server::accept")
    service.detail_gives_the_line("chat.cc")


@hunt_case
def a_cache_on_a_python_method():
    service = Service("/usr/bin/python3", "-BS", SOURCES + "pricing.py", requests=1200)
    service.hunt_in_heap(rf"Quote\.load_sheet \({marked_line('pricing.py')}\)")


@hunt_case
def goroutines_that_wait_for_ever():
    """nmt cannot see who holds Go's objects."""
    screen = Service(BUILT + "gateway", requests=450).hunt(OWNER + r"Go Heap, only extended by main\.readBody")
    shows(screen, "To see who holds the objects, take a heap profile with Go's runtime/pprof")


@hunt_case
def deflaters_that_are_never_ended():
    service = Service("java", "-Xms256m", "-Xmx256m", "-Xmn128m", "-XX:+UseSerialGC", "-cp", BUILT, "Shipper",
                      requests=450)
    shows(service.hunt_in_heap(r"deflateInit2_ .*Deflater\.<init> ← Shipper\.encode"), r"java .* Shipper \(pid")
    service.detail_gives_the_line("Shipper.java")


@hunt_case
def statements_that_a_stripped_program_does_not_finalize():
    service = Service(BUILT + "inventory-stripped", requests=700)
    screen = service.hunt_in_heap(r"sqlite3Malloc .*← inventory-stripped\+0x")
    shows(screen, "inventory-stripped is stripped")
    debug_file = re.search(r"/usr/lib/debug/\S+\.debug", screen)[0]
    os.makedirs(os.path.dirname(debug_file), exist_ok=True)
    shutil.copy(BUILT + "inventory", debug_file)
    blames(service.group.screen("diff"), r".*sqlite3Malloc .*← find_item")
    service.detail_gives_the_line("inventory.c")


@hunt_case
def a_rust_channel_that_nobody_reads():
    service = Service(BUILT + "ingest", requests=3500)
    service.hunt_in_heap("ingest::publish")
    service.detail_gives_the_line("ingest.rs")


@hunt_case
def a_journal_in_one_worker_of_four():
    service = Service(BUILT + "relay", requests=260)
    largest = max(read(service.group.directory + "/cgroup.procs").split(),
                  key=lambda pid: kernel_figure(pid, "status", "RssAnon"))
    service.hunt(rf"relay \(pid {largest}\): text_add .*← note_delivery")


@hunt_case
def javascript_listeners_that_are_never_removed():
    """nmt cannot see who holds JavaScript's objects."""
    screen = Service("node", SOURCES + "feed.js", requests=600).hunt(OWNER + "JavaScript Heap, only extended by")
    shows(screen, "To see who holds the objects", "heap snapshot")


@hunt_case
def memfds_that_are_open_and_not_mapped():
    """No mapping is left to carry a stack, so only the events can show the code."""
    service = Service(BUILT + "compositor", requests=80)
    screen = service.hunt(rf"memfd:surface: 100 memfds, held by compositor \(pid {service.program.pid}\)")
    shows(screen, "The code behind the first row is not known")
    events = Program(*re.search(r"`(nmtctl\s+events[^`]*)`", screen)[1].split(), greet=False)
    until(lambda: service.program(1) and events.process.poll() is not None)
    shows(events.process.stdout.read(), "draw_overlay")


main()
