# SPDX-License-Identifier: GPL-2.0-only
"""The service of the demo and the guide. Each line of its input is a number of requests to serve."""
import sys

sessions = {}


def render(user):
    return f"<li>An offer for user {user}</li>" * 500


def remember(user, page):
    sessions[user] = page[:2000]


def serve(user):
    remember(user, render(user))


for line in sys.stdin:
    for _ in range(int(line)):
        serve(len(sessions))
    print("served", flush=True)
