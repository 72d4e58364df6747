#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Telling a leak from a sawtooth and from a cache. Each shape is tried with noise, on a cgroup and a process."""
import math
import random

from stores import *

COUNT = 240


def trends(shape, count=COUNT, noise=M // 2, limit="2G"):
    """@shape gives MiB for a time from 0 to 1. The samples are a minute apart."""
    for number, words in enumerate((["-c", UNIT], [])):
        chance, store = random.Random(number), f"{len(os.listdir())}.db"
        sizes = [shape(i / (count - 1)) * M + chance.randrange(noise + 1) for i in range(count)]
        record(samples(sizes), "-s", 0, *words, *["-l", limit] * bool(limit), store=store)
        yield history(store=store)["trend"]


def judged(kind, shape, **more):
    found = list(trends(shape, **more))
    for trend in found:
        assert trend["kind"] == kind, trend
        assert (trend["limit_at"] is None) or kind == "steady", trend
    return found


def hours_left(trend, count=COUNT):
    return (seconds(trend["limit_at"]) - START - (count - 1) * MINUTE) / HOUR


@case
def steady_growth_has_its_rate_and_the_time_of_the_limit():
    for trend in judged("steady", lambda t: 100 + 400 * t):
        near(trend["bytes_per_hour"], 100 * M, 0.02)
        near(hours_left(trend), (2048 - 500) / 100, 0.02)
        has(trend["text"], "an hour", "reaches the limit of 2G in 15h")
    for trend in judged("steady", lambda t: 100 + 400 * t, limit=None):
        same(trend["limit_at"], None)
        has(trend["text"], "No memory limit")


@case
def a_few_samples_or_a_few_steps_are_enough():
    judged("steady", lambda t: 100 + 40 * t, count=6)
    judged("steady", lambda t: 100 + 64 * int(t * 12.5))
    judged("unknown", lambda t: 100 + 400 * t, count=5)


@case
def a_warm_up_does_not_count_towards_the_rate():
    for trend in judged("steady", lambda t: min(8000 * t, 800) + 40 * t):
        near(trend["bytes_per_hour"], 10 * M, 0.1)


@case
def a_leak_that_began_late_has_its_own_rate():
    for trend in judged("steady", lambda t: 300 + max(t - 0.8, 0) * 800):
        near(trend["bytes_per_hour"], 200 * M)


@case
def a_leak_shows_beneath_a_collector_and_beneath_a_spike():
    for teeth in 4.3, 17.3, 50.5:
        for trend in judged("steady", lambda t: 200 + 200 * t + 150 * (t * teeth % 1)):
            near(trend["bytes_per_hour"], 50 * M, 0.15)
    judged("steady", lambda t: 100 + 100 * t + 900 * (0.4 < t < 0.42))


@case
def a_sawtooth_is_no_leak_wherever_its_last_tooth_ends():
    for teeth in 2.1, 2.95, 3.5, 5.9, 6.99, 12.5, 40.3:
        judged("sawtooth", lambda t: 200 + 300 * (t * teeth % 1))
    judged("sawtooth", lambda t: 500 + 200 * math.sin(t * 20))
    judged("irregular", lambda t: 200 + 300 * (t * 1.9 % 1))


@case
def a_cache_levels_off():
    for full_at in 0.1, 0.5, 0.8:
        for trend in judged("levelled-off", lambda t: 100 + 500 * min(t / full_at, 1)):
            assert abs(seconds(trend["since"]) - START - full_at * COUNT * MINUTE) < 15 * MINUTE, trend
    for speed in 4, 8:
        judged("levelled-off", lambda t: 600 - 500 * math.exp(-speed * t))


@case
def growth_that_is_slowing_or_has_just_stopped_gets_no_forecast():
    judged("irregular", lambda t: 600 - 500 * math.exp(-2.5 * t))
    judged("irregular", lambda t: 100 + 500 * (t > 0.95))
    judged("irregular", lambda t: 100 + 500 * min(t, 0.86) + 10 * math.sin(t * 9), count=30)


@case
def flat_and_shrinking():
    judged("flat", lambda t: 300)
    judged("flat", lambda t: 300 + 500 * (0.5 < t < 0.51))
    judged("shrinking", lambda t: 500 - 300 * t)


@case
def kills_do_not_make_a_leak_a_sawtooth():
    for store, words in ("c.db", ["-c", UNIT]), ("p.db", []):
        record(night(), "-l", "256M", *words, store=store)
        trend = history(store=store)["trend"]
        same(trend["kind"], "steady")
        near(trend["bytes_per_hour"], 120 * M)
        assert abs(seconds(trend["limit_at"]) - START - 8 * HOUR) < 3 * MINUTE, trend
        for end in "05:59:58", "06:03":
            just_after = history("--until", f"2026-03-01 {end}", store=store)["trend"]
            same((just_after["kind"], just_after["limit_at"]), ("steady", None))
            has(just_after["text"], "the run which ended")


main()
