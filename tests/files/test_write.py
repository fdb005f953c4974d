import os
import sys
from pathlib import Path

import pytest

from evalgate.files.records import read_records
from evalgate.files.write import to_csv, write_file
from tests.repos import shell


def test_an_interrupt_leaves_the_earlier_file_whole(write):
    def chunks():
        yield b"new"
        raise KeyboardInterrupt

    write("out.json", "old")
    with pytest.raises(KeyboardInterrupt):
        write_file("out.json", chunks())
    assert (os.listdir(), Path("out.json").read_text()) == (["out.json"], "old")


@pytest.mark.skipif(sys.platform != "linux", reason="uses ulimit")
def test_a_full_disk_and_a_closed_pipe(write):
    write("run.jsonl", [{"id": number, "score": 1} for number in range(20_000)])
    write("out.json", "old")
    gate = "evalgate gate --run run.jsonl --baseline run.jsonl --format json"
    full = shell("sh", "-c", f"ulimit -f 0; {gate} -o out.json", check=False)
    assert (full.returncode, "out.json: cannot be written" in full.stdout) == (2, True)
    assert (sorted(os.listdir()), Path("out.json").read_text()) == (["out.json", "run.jsonl"], "old")
    assert shell("sh", "-c", "evalgate baseline run.jsonl | head -c 1").stdout == "{"


def test_a_link_and_its_targets_mode_are_kept(write):
    write("real", "old").chmod(0o600)
    Path("link").symlink_to("real")
    write_file("link", b"new")
    assert (Path("link").is_symlink(), Path("real").read_text(), Path("real").stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_csv_carries_no_formula_and_reads_back(write):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "plain"]
    content = to_csv(["id", "score"], [{"id": text, "score": -1} for text in texts])
    assert content.split(b"\r\n")[1:5] == [f"'{text},-1".encode() for text in texts[:4]]
    assert [record["id"] for _, record in read_records(write("a.csv", content))] == texts
