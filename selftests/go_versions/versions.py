#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Other releases of Go."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/names")
from go_checks import check_each

check_each("go_versions")
