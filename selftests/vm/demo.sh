#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make demo", in the guest: finds a leak in a running python3 that was started without nmt.
set -eu

say() {
	printf '\n# %s\n' "$*"
}

show() {
	printf '$ %s\n' "$*"
	"$@"
}

# Each line of input is a number of requests to serve. The sessions are never closed.
cat >/tmp/service.py <<'EOF'
import mmap, sys, zlib

sessions = []

def serve(number):
    with mmap.mmap(-1, 1 << 20) as scratch:
        scratch.write(b"request %d" % number)
        sessions.append(zlib.compressobj())
        sessions[-1].compress(b"the reply")

for line in sys.stdin:
    for number in range(int(line)):
        serve(number)
    print("served")
EOF
coproc service { exec python3 -u /tmp/service.py; }
# shellcheck disable=SC2154
pid=$service_PID

serve() {
	echo "$1" >&"${service[1]}"
	read -r _ <&"${service[0]}"
}

serve 20
say "A Python service, pid $pid, keeps growing. Remember it as it is now."
show nmtctl baseline --pid "$pid"

say "It serves 300 more requests. Each maps and unmaps 1 MiB, and something stays behind."
serve 300
show nmtctl diff --pid "$pid"

line=$(nmtctl diff --pid "$pid" --format json | python3 -c '
import json, re, sys
print(*re.findall(r"service.py:(\d+)", json.load(sys.stdin)["answer"][0]["text"]))')
culprit=$(sed -n "${line:-1}s/^ *//p" /tmp/service.py)
[[ $culprit == *compressobj* ]] || { echo "The diff did not name the leak: $culprit" >&2 && exit 1; }
say "The first row names line $line of service.py, which opens streams that are never closed:"
echo "#     $culprit"
echo "# The 300 MiB that came and went are not blamed. Try your own: make demo CMD='...'"
