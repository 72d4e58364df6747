# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for nmtctl. Commands, flags and formats come from its --help, so they stay in step.

_nmtctl_values() {
	local tool=$1 command=$2

	case $3 in
	-p | --pid) compgen -G '/proc/[0-9]*' | cut -d/ -f3 ;;
	--id) [[ ! -e /dev/nmt ]] || "$tool" list 2>/dev/null | awk '/^ *[0-9]/ { print $1 }' ;;
	-f | --format) "$tool" "$command" --help | sed -n 's/.*--format FORMAT *//p' | tr -d , ;;
	--name) cat /proc/[0-9]*/comm 2>/dev/null | grep -x '[[:alnum:]._-]*' | sort -u ;;
	--unit) find /sys/fs/cgroup -type d -name '*.service' -printf '%f\n' | grep -x '[[:alnum:]._@-]*' ;;
	--container) find /sys/fs/cgroup -type d | grep -oE '[0-9a-f]{64}' | cut -c-12 | sort -u ;;
	-u | --user) compgen -u ;;
	--level) echo summary detail ;;
	--malloc-via) echo redirect probes ;;
	--scale) echo B KB MB GB ;;
	--group) echo category thread ;;
	--by) echo reserved committed resident swapped private touched malloc peak ;;
	--sort) echo size address site category ;;
	--top) echo all ;;
	--above) echo reserved= committed= resident= swapped= private= touched= malloc= charged= ;;
	--since | --until | --at) echo now today yesterday 1h 12h 7d ;;
	-i | --interval | --keep | -n | --count | --granularity | --sample-interval | --tag) ;;
	*) return 1 ;;
	esac
}

_nmtctl() {
	local tool=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices=

	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		choices=$("$tool" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	elif [[ $command == run && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $previous != -- ]] || choices=$(compgen -c -- "$word")
	elif [[ $previous == --cgroup ]]; then
		compopt -o filenames
		mapfile -t COMPREPLY < <(compgen -d -- "${word:-/sys/fs/cgroup/}")
		return
	elif [[ $previous == --malloc && ${COMP_LINE:0:COMP_POINT} == *="$word" ]]; then
		choices='sampled exact'
	elif choices=$(_nmtctl_values "$tool" "$command" "$previous"); then
		compopt +o default
		[[ $previous != --above ]] || compopt -o nospace
	elif [[ $word == -* ]]; then
		choices=$("$tool" "$command" --help 2>/dev/null |
			sed -n '/^Options:/,$s/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p')
	elif [[ $command == analyze && $previous != -o && $previous != --output ]]; then
		choices='used free count space age names all'
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _nmtctl nmtctl
