# SPDX-License-Identifier: GPL-2.0-only
"""systemd as the first process of a container, whose cgroup it takes as its root."""
import tempfile

from groups import *

ROOT = os.environ["NMT_CACHE"] + "/servers/root"
LIBRARIES = ROOT + "/usr/lib/x86_64-linux-gnu"
os.environ["LD_LIBRARY_PATH"] = f"{LIBRARIES}:{LIBRARIES}/systemd"
EMPTY_TARGETS = {f"{name}.target": "[Unit]\n" for name in ("sysinit", "basic", "multi-user", "shutdown")}


class Systemd:
    """It knows @units, those that nmt installs, and no others. It begins with the unit @first."""

    def __init__(self, units, first="multi-user.target"):
        self.machine = Group()
        self.first = first
        directory = tempfile.mkdtemp()
        for name, text in {**EMPTY_TARGETS, **units}.items():
            write(f"{directory}/{name}", text)
        self.path = f"{directory}:/etc/systemd/system:{os.environ['NMT_PREFIX']}/lib/systemd/system"

    def __enter__(self):
        self.init = Program(
            "unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--uts", "sh", "-c",
            f'echo 0 >{self.machine.directory}/cgroup.procs && exec unshare --cgroup sh -c "$0"',
            "umount -l /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && mount -t tmpfs none /run && "
            "mkdir -p /etc/systemd/system && mount -t tmpfs none /etc/systemd/system && "
            f"container=test SYSTEMD_UNIT_PATH={self.path} SYSTEMD_GENERATOR_PATH=/none "
            f"exec {ROOT}/lib/systemd/systemd --unit={self.first} --log-target=null --show-status=no",
            greet=False)
        self.pid = int(until(lambda: read(f"/proc/{self.init.pid}/task/{self.init.pid}/children")))
        until(lambda: os.path.exists(f"/proc/{self.pid}/root/run/systemd/private"))
        return self

    def __exit__(self, *_):
        self.init.kill()
        made[made.index(self.machine):] = []
        for directory, _, _ in os.walk(self.machine.directory):
            Group(directory.removeprefix(Group.mount), make=False)

    def control(self, *words, status=0):
        done = subprocess.run(["nsenter", "--all", "--target", str(self.pid), ROOT + "/bin/systemctl", *words],
                              capture_output=True, text=True, env={**os.environ, "SYSTEMD_UNIT_PATH": self.path})
        assert done.returncode == status, f"systemctl {words} gave {done.returncode}: {done.stderr}"
        return done.stdout
