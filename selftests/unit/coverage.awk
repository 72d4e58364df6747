# SPDX-License-Identifier: GPL-2.0-only
# Adds up gcov's summaries for the module's files, and fails at 95% or below.
/^File / {
	file = $2
	gsub(/'/, "", file)
	wanted = sub(/.*\/module\//, "", file)
}
/^Lines executed:/ && wanted {
	split($0, field, /[:% ]+/)
	printf "%-24s %6.2f%% of %d\n", file, field[3], field[5]
	covered += field[3] * field[5]
	lines += field[5]
	wanted = 0
}
END {
	printf "%-24s %6.2f%% of %d\n", "in all", covered / lines, lines
	exit covered / lines <= 95
}
