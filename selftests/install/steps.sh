# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the tests of installing share.

# shellcheck disable=SC1091
. "$KSELFTEST/kselftest/ktap_helpers.sh"

version=$(<"$NMT_TOP/VERSION")

# Runs a function, which ends at its first failing command, as one case.
check() {
	local status

	(set -ex -o pipefail && "$2") 2>&1 | sed -u 's/^/# /'
	status=${PIPESTATUS[0]}
	if ((status)); then
		ktap_test_fail "$1: $2"
	else
		ktap_test_pass "$1: $2"
	fi
}
