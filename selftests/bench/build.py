# SPDX-License-Identifier: GPL-2.0-only
"""Building the module and the tools that are measured, from this checkout or from a commit."""
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Build:
    source: str  # the commit, with "-dirty" if there are changes, or "unknown" outside git
    module: Path
    prefix: Path


class NoSuchCommit(Exception):
    pass


def where(top: Path, what: str) -> Path:
    """The cache, or the build directory of the tree at `top`."""
    return Path(subprocess.check_output([top / "selftests/vm/where", what], text=True).strip())


def git(*arguments: str) -> str:
    """What git prints, or nothing if it fails."""
    return subprocess.run(["git", "-C", TOP, *arguments], capture_output=True, text=True,
                          check=False).stdout.strip()


def build_tree(top: Path, source: str, kernel: str) -> Build:
    """Each tree is built by its own scripts, in a build directory of its own."""
    subprocess.run([top / "selftests/vm/build", kernel, "userspace"], check=True)
    directory = where(top, "build")
    return Build(source, directory / f"module-{kernel}/nmt.ko", directory / "prefix")


def build_checkout(kernel: str) -> Build:
    source = git("describe", "--always", "--dirty", "--abbrev=12", "--exclude=*")
    return build_tree(TOP, source or "unknown", kernel)


def build_commit(name: str, kernel: str) -> Build:
    commit = git("rev-parse", "--verify", "--short=12", "--end-of-options", f"{name}^{{commit}}")
    if not commit:
        raise NoSuchCommit(f"git knows no commit '{name}': see `git log`, or fetch more history")
    top = where(TOP, "cache") / "commits" / commit
    if not top.exists():
        top.parent.mkdir(parents=True, exist_ok=True)
        # The tree gets its name only when it is whole.
        with tempfile.TemporaryDirectory(dir=top.parent) as scratch:
            archive = f"{scratch}/tree.tar"
            subprocess.run(["git", "-C", TOP, "archive", "--prefix=tree/", "-o", archive, commit],
                           check=True)
            shutil.unpack_archive(archive, scratch)
            Path(scratch, "tree").rename(top)
    return build_tree(top, commit, kernel)


def build_workloads() -> None:
    subprocess.run([TOP / "selftests/vm/build", "selftests/bench"], check=True)
