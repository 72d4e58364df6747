#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Go."""
from go_checks import check_each

check_each("names")
