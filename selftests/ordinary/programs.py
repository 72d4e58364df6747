#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""
Ordinary programs give the same output and status bare, under `run --malloc`, and attached in mid-run.

Each is a shell command that reads its input. For the attach it gets half of that, and the rest once it
has come to wait and its whole cgroup has been attached.
"""
import fcntl
import os
import struct
import sys
import termios

sys.path.append(os.environ["NMT_TOP"] + "/selftests/services")
from groups import *

ROOT = os.environ["NMT_CACHE"] + "/servers/root"
POSTGRES = ROOT + "/usr/lib/postgresql/15/bin"
MALLOC = ["--malloc", "--sample-interval", "16k"]
ENVIRONMENT = {**os.environ, "LD_LIBRARY_PATH": ROOT + "/usr/lib/x86_64-linux-gnu"}


def lines(pattern, count=1000):
    return [pattern.format(n=n, r=n * 7919 % 1009) + "\n" for n in range(count)]


TEXT = lines("{r} word{n} of line {n}")
FUNCTIONS = lines("int f{n}(int x) {{ return x * {r} + {n}; }}", 60)
FILES = {
    "text": "".join(TEXT),
    "Count.java": """
        import java.util.*;
        public class Count {
            public static void main(String[] words) {
                var seen = new TreeMap<String, java.nio.ByteBuffer>();
                new java.io.BufferedReader(new java.io.InputStreamReader(System.in)).lines().forEach(
                    line -> seen.put(line, java.nio.ByteBuffer.allocateDirect(line.length() * 100)));
                System.out.println(seen.firstEntry() + " " + seen.size());
            }
        }""",
    "nginx.conf": """
        daemon off; pid nginx.pid; error_log stderr error; user root; events {}
        http {
            access_log off; client_body_temp_path body; proxy_temp_path body; fastcgi_temp_path body;
            uwsgi_temp_path body; scgi_temp_path body;
            server { listen 127.0.0.1:8099; return 200 "$uri\\n"; }
        }""",
}
AS_POSTGRES = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups {POSTGRES}"

PROGRAMS = {
    "redis": ("redis-server --port 0 --unixsocket redis.sock --save '' >/dev/null & "
              "until redis-cli -s redis.sock ping &>/dev/null; do sleep 0.2; done; redis-cli -s redis.sock; wait",
              lines("append key{r} value{n}", 300) + ["dbsize\n", "shutdown\n"]),
    "postgres": (f"{AS_POSTGRES}/pg_ctl -s -D pg -l pg/log -o \"-F -h '' -k $PWD/pg -c jit=off\" -t 300 start; "
                 f"{POSTGRES}/psql -qAt -h $PWD/pg -U admin postgres; {AS_POSTGRES}/pg_ctl -s -D pg stop",
                 lines("select md5(string_agg(i::text, ',' order by -i)) from generate_series(1, {r}) i;", 40)),
    "nginx": (f"{ROOT}/usr/sbin/nginx -p $PWD -c nginx.conf -e stderr & "
              "until (: <>/dev/tcp/127.0.0.1/8099) 2>/dev/null; do sleep 0.2; done; while read -r path; do "
              "exec 3<>/dev/tcp/127.0.0.1/8099; printf 'GET %s\\r\\n' $path >&3; read -ru 3; echo $REPLY; done; "
              "kill -QUIT $!; wait $!", lines("/page/{r}", 100)),
    "python3": ("python3 -c 'import sys; d = {l: l.split() for l in sys.stdin}; import json, decimal; "
                "print(json.dumps(d, sort_keys=True), decimal.Decimal(2).sqrt())'", TEXT),
    "java": ("java -Xshare:auto -XX:TieredStopAtLevel=1 Count", TEXT),
    "node": ("node -e 'const all = []; process.stdin.on(\"data\", b => all.push(b)).on(\"end\", () => "
             "console.log(zlib.gzipSync(Buffer.concat(all)).toString(\"hex\")))'", TEXT),
    "perl": ("perl -ne '$n{$_}++ for split; END { require POSIX; print map { \"$_ $n{$_}\\n\" } sort keys %n }'",
             TEXT),
    "ruby": ("ruby -e 'all = STDIN.each_line.flat_map(&:split).tally; require \"json\"; puts all.to_json'", TEXT),
    "git": ("rm -rf repo; git init -q -b main repo; git -C repo fast-import --quiet; git -C repo gc -q; "
            "git -C repo log --stat",
            lines("commit refs/heads/main\ncommitter a <a@example.org> {n} +0000\ndata <<.\nchange {n}\n.\n"
                  "M 644 inline file{r}\ndata <<.\ntext {n}\n.", 100)),
    "gcc": ("gcc -O2 -S -o - -x c -", FUNCTIONS),
    "g++": ("g++ -O1 -S -o - -x c++ -", FUNCTIONS),
    "clang": ("clang -O1 -S -o - -x c -", FUNCTIONS),
    "as": ("as -o code.o && objdump -d code.o", lines("f{n}: add ${r}, %eax")),
    "gdb": ("gdb -q -nx", lines("print {r} * {n}", 100)),
    "make": ("make -s -f -", lines("all:: ; $(info {n} $(words $(shell echo {r})))", 6)),
    "bash": ("declare -A all; while read -r key rest; do all[$key]+=$rest; done; echo \"${all[@]}\"; exit 3", TEXT),
    "dash": ("dash -s", lines("f{n}() {{ echo $(({n} * {r})); }}; f{n}")),
    "sqlite3": ("sqlite3", ["create table t(a, b);\n"] + lines("insert into t values({r}, 'v{n}');") +
                ["select a % 7, group_concat(b) from t group by 1;\n"]),
    "jq": ("jq -sc 'group_by(.r % 9)'", lines('{{"n": {n}, "r": {r}}}')),
    "xmllint": ("xmllint --format -", ["<all>\n"] + lines('<line n="{n}">{r}</line>') + ["</all>\n"]),
    "awk": ("awk '{ sum[$1 % 13] = sum[$1 % 13] $2 } END { for (i = 0; i < 13; i++) print sum[i] }'", TEXT),
    "sed": ("sed -E 'H; $!d; x; s/(word[0-9]*) of/\\U\\1/g'", TEXT),
    "grep": ("grep -P 'word(\\d)\\1'", TEXT),
    "grep_without_a_match": ("grep -E 'no (such|other) word'", TEXT),
    "sort": ("sort -k1n --parallel=2", TEXT),
    "tsort": ("tsort", lines("a{n} b{r}")),
    "diff": ("diff -u --label input - text", TEXT[::3]),
    "bc": ("bc", lines("{r} ^ 20 / ({n} + 1)", 300)),
    "gzip": ("gzip -n", TEXT),
    "xz": ("xz -T2 --block-size=8k", TEXT),
    "zstd": ("zstd -T2 -q", TEXT),
    "tar": ("tar -c --hard-dereference -T - | tar -tv", ["text\n"] * 20),
    "cpio": ("cpio -o --quiet -H newc | cpio -t --quiet", ["text\n"] * 20),
    "xargs": ("xargs -n 1000 echo", TEXT),
    "iconv": ("iconv -f UTF-8 -t UTF-16", TEXT),
    "c++filt": ("c++filt", lines("_ZNSt6vectorIiSaIiEE9push_backERKi {n}")),
    "openssl": ("openssl dgst -sha3-256", TEXT),
}


def is_waiting(group, pipe):
    unread, = struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
    try:
        states = [read(f"/proc/{thread}/stat").rpartition(") ")[2][0]
                  for thread in read(group.directory + "/cgroup.threads").split()]
    except OSError:
        return False
    return not unread and not set(states) & set("RD")


def outcome(script, text, *wrapper, attach=False):
    group = Group()
    with open("output", "wb") as output:
        process = subprocess.Popen([*wrapper, "bash", "-c", script], stdin=PIPE, stdout=output,
                                   stderr=output, text=True, env=ENVIRONMENT,
                                   preexec_fn=lambda: write(group.directory + "/cgroup.procs", 0))
    try:
        process.stdin.writelines(text[:len(text) // 2])
        process.stdin.flush()
        if attach:
            until(lambda: is_waiting(group, process.stdin))
            attached = report("attach", "--cgroup", group.path, *MALLOC)
            assert attached
            same([p["comm"] for p in attached if not re.search("nmt-sampler", read(f"/proc/{p['pid']}/maps"))], [])
        process.communicate("".join(text[len(text) // 2:]), timeout=600)
    finally:
        write(group.directory + "/cgroup.kill", 1)
    with open("output", "rb") as output:
        return process.returncode, output.read()


def compare(name):
    bare = outcome(*PROGRAMS[name])
    same((name, bare[0]), (name, {"bash": 3, "diff": 1, "grep_without_a_match": 1}.get(name, 0)))
    assert bare[1] or bare[0], "it wrote nothing"
    same(outcome(*PROGRAMS[name], "nmtctl", "run", *MALLOC, "-f", "json", "-o", "last", "--"), bare)
    same(json.loads(read("last"))["malloc_via"], "redirect")
    same(outcome(*PROGRAMS[name], attach=True), bare)


def add_case(name):
    def check():
        for path, text in FILES.items():
            write(path, text)
        if name == "java":
            subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Count.java"], check=True)
        if name == "postgres":
            os.mkdir("pg")
            os.chown("pg", NOBODY, NOBODY)
            subprocess.run(f"{AS_POSTGRES}/initdb -D pg -U admin --no-sync --no-locale -A trust", shell=True,
                           check=True, stdout=DEVNULL, env=ENVIRONMENT)
        compare(name)
    check.__name__ = name
    case(check)


for program in PROGRAMS:
    add_case(program)
main()
