#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The release's nmtctl, libnmt and interposer work with today's module, and programs built against
# its libnmt.h work with today's library. The judges are the release's own tests, unchanged.

# shellcheck disable=SC1091
. "$KSELFTEST/kselftest/ktap_helpers.sh"

# Each line: whose libnmt is loaded, one of the release's test programs, and cases of it.
runs=(
	"released cli/commands.py load_passes_parameters_and_changes_them
		snapshot_loads_by_name_and_attaches_once levels_following_and_last_states
		diff_shows_growth_inside_old_mappings whois_and_tag events_in_order_until_the_end
		watch_saves_a_snapshot_at_the_limit analyze_agrees_with_the_kernels_map
		run_reports_and_exits_as_its_command_did run_passes_signals_on"
	"released cli/stacks.py leaks_are_charged_to_the_byte program_of_32_bits
		library_loaded_later_leaks_at_once program_run_later"
	"released malloc/preload.py exact_glibc sampled_glibc diff_and_whois_name_blocks"
	"released malloc/life.py fork_and_exec_exact descriptors_and_privileges_sampled"
	"released malloc/probes.py exact_glibc only_the_target_is_probed_and_only_until_detach"
	"released malloc/library.py tags_become_categories the_example"
	"current cli/commands.py whois_and_tag events_in_order_until_the_end"
	"current malloc/probes.py mappings_made_inside_a_probed_call_have_whole_stacks"
	"current malloc/library.py harmless_until_attached_and_after own_blocks_need_no_interposer
		the_example"
)

# Runs a command as the release's tests expect, with the libnmt that $1 names.
as_released() {
	local prefix=$NMT_RELEASE/prefix libraries=$NMT_RELEASE/prefix/lib

	[[ $1 == released ]] || libraries=$NMT_PREFIX/lib
	PATH=$prefix/bin:$PATH NMT_PREFIX=$prefix NMT_TOP=$NMT_RELEASE/source \
		NMT_BUILD=$NMT_RELEASE/selftests LD_LIBRARY_PATH=$libraries "${@:2}"
}

# usage: run_cases LIBRARY PROGRAM CASE...
run_cases() {
	local output name

	output=$(as_released "$1" "$NMT_RELEASE/source/selftests/$2" "${@:3}" 2>&1) ||
		echo "# ${output//$'\n'/$'\n'# }"
	for name in "${@:3}"; do
		if grep -qx "ok [0-9]* $name" <<<"$output"; then
			ktap_test_pass "$2 $name, with the $1 libnmt"
		else
			ktap_test_fail "$2 $name, with the $1 libnmt"
		fi
	done
	nmtctl unload &>/dev/null
}

[[ -f $NMT_RELEASE/recipe ]] || ktap_exit_fail_msg "no release was built: see selftests/vm/fetch release"
as_released current ldd "$NMT_RELEASE/prefix/bin/nmtctl" | grep -qF "=> $NMT_PREFIX/lib/libnmt" ||
	ktap_exit_fail_msg "the release's nmtctl does not load today's libnmt, whose soname has changed"

ktap_print_header
ktap_set_plan $(($(wc -w <<<"${runs[*]}") - 2 * ${#runs[@]}))
for run in "${runs[@]}"; do
	# shellcheck disable=SC2086
	run_cases $run
done
ktap_finished
