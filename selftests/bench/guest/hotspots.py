# SPDX-License-Identifier: GPL-2.0-only
"""Finding where the instructions of one row go, by sampling the guest's clock with perf."""
from collections import Counter

from commands import OUT, output_of, require
from subject import Subject

# Instructions between samples. It is a prime, so as not to keep step with a loop.
PERIOD = 20011
INSTRUCTIONS = 500_000_000
# Leaked mappings have to fit the workload's list.
MAX_LEAKED = 32768
FUNCTIONS = 200
JOBS = 4


def sample(command: list[str]) -> Counter[tuple[str, str]]:
    """The samples in each object and function of the whole machine, while the command runs."""
    output_of("perf", "record", "--all-cpus", "--event=cpu-clock:I", f"--count={PERIOD}",
              "--mmap-pages=8M", "--no-buildid", "--no-bpf-event", "--output=/tmp/profile.data",
              "--", *command)
    report = output_of("perf", "report", "--input=/tmp/profile.data", "--stdio", "--quiet",
                       "--fields=sample,dso,symbol", "--field-separator=;")
    samples: Counter[tuple[str, str]] = Counter()
    for line in filter(None, report.splitlines()):
        number, binary, function = (field.strip() for field in line.split(";", 2))
        samples[binary, function[len("[k] "):]] += int(number)
    require(samples, "perf took no samples")
    return samples


def profile_work(subject: Subject, work: str, cost: float) -> None:
    count = int(INSTRUCTIONS / cost)
    count = min(count, MAX_LEAKED) if work == "leak" else count
    write_profile(sample(subject.client(f"run {work} {count}")), cost)


def profile_job(client: list[str]) -> None:
    """An operation is one job, with its client."""
    samples = sample(["sh", "-c", f'for job in $(seq {JOBS}); do "$@"; done', "sh", *client])
    write_profile(samples, samples.total() * PERIOD / JOBS)


def profile_command(command: list[str]) -> int:
    """An operation is one run of the command. Returns its cost."""
    samples = sample(["sh", "-c", '"$@" >/dev/null', "sh", *command])
    write_profile(samples, samples.total() * PERIOD)
    return samples.total() * PERIOD


def write_profile(samples: Counter[tuple[str, str]], cost: float) -> None:
    """Shares out the cost of one operation by the samples, and writes it to profile.txt."""
    each = cost / samples.total()
    binaries: Counter[str] = Counter()
    for (binary, _), number in samples.items():
        binaries[binary] += number
    lines = [f"Instructions in one operation, of {cost:,.0f}, from {samples.total():,} samples"]
    for binary, total in binaries.most_common():
        if total * 1000 < samples.total():
            break
        lines += ["", f"{total * each:9,.1f}  {binary}"]
        functions = [(name, n) for (owner, name), n in samples.most_common() if owner == binary]
        lines += [f"{n * each:9,.1f}    {name}" for name, n in functions[:FUNCTIONS]]
    (OUT / "profile.txt").write_text("\n".join(lines) + "\n")
