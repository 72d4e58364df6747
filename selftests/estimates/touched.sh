#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# For each pattern of touches, 95 of 100 estimates of 64 MiB must be within 15%.
NMT_TOUCH_RUNS=100 exec "$NMT_BUILD/pages/touches" -t estimates_hold_for_strided_and_random_touches
