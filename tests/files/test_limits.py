"""Input past a stated limit is refused within a cap on memory and CPU time."""

import gzip
import sys

import pytest

from tests.repos import shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))


def packed(start, filler, mebibytes):
    return gzip.compress(start) + gzip.compress(filler * (1 << 20)) * mebibytes


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("line.jsonl.gz", lambda: packed(b'{"id": "', b"x", 900), "more than 256 MiB"),
        ("array.json.gz", lambda: packed(b'[{"id": "', b"x", 900), "more than 256 MiB"),
        ("line.csv.gz", lambda: packed(b"id,score\n", b"x", 900), "more than 256 MiB"),
        ("bomb.jsonl.gz", lambda: packed(b'{"id": "a", "score": 1}', b"\n", 5000), "unpacks to more than"),
        ("deep.jsonl", lambda: '{"a":' * 200_000 + "1" + "}" * 200_000, "nested too deeply"),
        ("deep.json", lambda: "[" * 200_000, "nested too deeply"),
        ("deep.yaml", lambda: "a: " + "[" * 200_000, "nest"),
        ("aliases.yaml", lambda: ALIASES, "aliases that expand"),
    ],
)
def test_refusals(write, name, content, said):
    write(name, content())
    done = shell("sh", "-c", f"ulimit -v 2000000 && ulimit -t 30 && evalgate gate --run {name}", check=False)
    assert (done.returncode, f"error: {name}" in done.stdout, said in done.stdout) == (2, True, True), done.stdout
