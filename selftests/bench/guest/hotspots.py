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
FUNCTIONS = 60


def sample(subject: Subject, work: str, count: int) -> Counter[tuple[str, str]]:
    """The samples in each object and function of the whole machine, while the work is done."""
    output_of("perf", "record", "--all-cpus", "--event=cpu-clock:I", f"--count={PERIOD}",
              "--mmap-pages=8M", "--no-buildid", "--no-bpf-event", "--output=/tmp/profile.data",
              "--", *subject.client(f"run {work} {count}"))
    report = output_of("perf", "report", "--input=/tmp/profile.data", "--stdio", "--quiet",
                       "--fields=sample,dso,symbol", "--field-separator=;")
    samples: Counter[tuple[str, str]] = Counter()
    for line in filter(None, report.splitlines()):
        number, binary, function = (field.strip() for field in line.split(";", 2))
        samples[binary, function[len("[k] "):]] += int(number)
    require(samples, "perf took no samples")
    return samples


def write_profile(subject: Subject, work: str, cost: float) -> None:
    """Shares out the cost of one operation by the samples, and writes it to profile.txt."""
    count = int(INSTRUCTIONS / cost)
    samples = sample(subject, work, min(count, MAX_LEAKED) if work == "leak" else count)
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
