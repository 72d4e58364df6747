#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make demo", in the guest: finds a leak in a running service that was started without nmt.
set -eu

say() {
	printf '\n# %s\n' "$*"
}

show() {
	printf '$ %s\n' "$*"
	"$@"
}

# The guest has no systemd, so this makes the cgroup that systemd would.
unit=/sys/fs/cgroup/system.slice/shop.service
mkdir -p $unit /srv
echo +memory >$unit/../cgroup.subtree_control
echo 200M >$unit/memory.max
cp "$NMT_TOP/selftests/programs/shop.py" /srv
coproc shop { echo 0 >$unit/cgroup.procs && exec python3 /srv/shop.py; }

serve() {
	echo "$1" >&"${shop[1]}"
	read -r _ <&"${shop[0]}"
}

export COLUMNS=100
serve 1000
say "An alert says that shop.service keeps growing. Remember it as it is now."
show nmtctl baseline --unit shop --malloc

say "It serves 20,000 more requests. What has grown?"
serve 20000
show nmtctl diff --unit shop

line=$(nmtctl diff --unit shop --format json | python3 -c '
import json, re, sys
print(*re.findall(r"shop.py:(\d+)", json.load(sys.stdin)["answer"][0]["text"])[:1])')
culprit=$(sed -n "${line:-1}s/^ *//p" /srv/shop.py)
[[ $culprit == sessions\[* ]] || { echo "The diff did not name the leak: $culprit" >&2 && exit 1; }
say "The first row names line $line of shop.py, which stores sessions that nothing removes:"
echo "#     $culprit"
echo "# render() allocated eight times as much and freed it, so it is not blamed."
echo "# Try your own program: make demo CMD='...'"
