"""All that each command prints, as text and as JSON."""

import random
import shlex

import pytest

from tests.repos import change_agent, edit, git
from tests.snapshot import assert_snapshot

LABELS = "--rubric evals/rubric.jsonl --responses responses.jsonl --labels labels.jsonl"
COMMANDS = {
    "gate-pass": "gate",
    "gate-two-files": "gate --run head.jsonl --baseline base.jsonl",
    "gate-pack": "gate evals/pack.json",
    "hook-gate": "hook gate",
    "waive": "waive shipping-abroad --reason 'Waits for the courier' --owner logistics --until 2099-03-01",
    "lint": "lint loose-rubric.jsonl",
    "score-labels": f"score {LABELS}",
    "score-texts": "score responses.jsonl --scorers contains,token_f1",
    "compile": "compile evals/traces.jsonl evals/incidents.json",
    "compile-check": "compile evals/traces.jsonl --check -o evals/pack.json",
    "inspect": "inspect evals/production.otlp.jsonl evals/pack.json head.jsonl evals/baselines/support.jsonl",
    "report-run": "report head.jsonl",
    "report-pack": "report evals/pack.json",
    "qa-agreement": "qa agreement reviews.jsonl",
    "qa-judge-calibrate": "qa judge-calibrate reviews.jsonl",
    "qa-drift": "qa drift reviews.jsonl",
    "qa-leakage-check": "qa leakage-check items.jsonl",
    "qa-sample": "qa sample responses.jsonl --strategy diversity -n 2",
    "qa-diff-rubric": "qa diff-rubric evals/rubric.jsonl heavier.jsonl --labels labels.jsonl",
    "qa-weight-calibrate": "qa weight-calibrate scenarios.json",
}
# These write a file's content, in one format.
WRITERS = {
    "baseline.jsonl": "baseline base.jsonl",
    "ingest.jsonl": "ingest evals/production.otlp.jsonl",
    "qa-card.md": "qa card --dataset-name Questions --data items.jsonl",
    "qa-card.json": "qa card --dataset-name Questions --data items.jsonl --format json",
    "gate-two-files.xml": "gate --run head.jsonl --baseline base.jsonl --format junit",
    "help.txt": "--help",
}
FORMATS = {"txt": "text", "json": "json"}


def trials(broken, count):
    rows = []
    for case in range(12):
        for trial in range(count):
            failed = case in broken or (case == 5 and trial == 1)
            row = {"id": f"q{case:02}", "trial": trial, "score": 0.25 if failed else 1, "tags": [f"topic-{case % 2}"]}
            rows.append(row | {"input": f"Question {case}?", "output": "No idea." if failed else f"Answer {case}."})
    return rows


def reviews():
    """Three reviewers over eight weeks. From the fifth, the last passes nearly everything."""
    generator, rows = random.Random(1), []
    for item in range(160):
        week, gold = item // 20 + 1, int(generator.random() < 0.5)
        for reviewer in ("r1", "r2", "r3"):
            score = gold if generator.random() < 0.93 else 1 - gold
            if reviewer == "r3" and week >= 5 and generator.random() < 0.9:
                score = 1
            row = {"item_id": f"i{item}", "reviewer_id": reviewer, "batch_id": f"week-{week}"}
            rows.append(row | {"score": score, "gold_score": gold})
    return rows


@pytest.fixture
def inputs(example, write):
    write("base.jsonl", trials({11}, 4))
    write("head.jsonl", trials({0, 2, 4}, 1))
    write("reviews.jsonl", reviews())
    questions = ["Where is my order?", "Can I return a helmet?", "where is my order", "Do gift cards expire?"]
    write("items.jsonl", [{"item_id": f"i{number}", "prompt": text} for number, text in enumerate(questions)])
    replies = {"a": "Thanks. It shipped today.", "b": "No.", "c": "Thanks. Returns take 30 days."}
    write("responses.jsonl", [{"output_id": id, "output": text, "expected": "shipped"} for id, text in replies.items()])
    criteria = ("support.fact", "support.action", "support.thanks", "support.length")
    marks = {"a": (1, 1, 1, 1), "b": (0, 0, 0, 1), "c": (1, 1, 0, 1)}
    write(
        "labels.jsonl",
        [
            {"output_id": id, "criterion_id": criterion, "score": score}
            for id, scores in marks.items()
            for criterion, score in zip(criteria, scores, strict=True)
        ],
    )
    weights = zip(criteria, (0.2, 0.2, 0.5, 0.1), strict=True)
    write("heavier.jsonl", [{"criterion_id": id, "criterion": f"Meets {id}.", "weight": w} for id, w in weights])
    write(
        "loose-rubric.jsonl",
        [
            {"criterion_id": "tone", "criterion": "The reply is good.", "weight": 1},
            {"criterion_id": "tone", "criterion": "Names the order and offers a refund.", "weight": 2},
        ],
    )
    models = {"small": {"facts": 0.7, "tone": 0.95}, "large": {"facts": 0.85, "tone": 0.7}}
    scenarios = {"current": {"facts": 0.7, "tone": 0.3}, "even": {"facts": 0.5, "tone": 0.5}}
    write(
        "scenarios.json",
        {
            "criteria": ["facts", "tone"],
            "models": [{"model_id": name, "scores": scores} for name, scores in models.items()],
            "scenarios": [{"scenario_id": name, "weights": weights} for name, weights in scenarios.items()],
        },
    )
    return example


def shown(result, suffix):
    """JSON stays JSON. Text also shows the exit code and the messages."""
    return f"{result.out}--- exit {result.code}\n{result.err}" if suffix == "txt" else result.out


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", COMMANDS)
def test_command(inputs, cli, name, suffix):
    result = cli(*shlex.split(COMMANDS[name]), "--format", FORMATS[suffix])
    assert_snapshot(f"{name}.{suffix}", shown(result, suffix), inputs)


@pytest.mark.parametrize("name", WRITERS)
def test_writer(inputs, cli, name):
    assert_snapshot(name, cli(*shlex.split(WRITERS[name])).out, inputs)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_harmful_change(example, cli, suffix):
    change_agent("REFUND_LIMIT = 200", "REFUND_LIMIT = 2000")
    git("add", "-A")
    cli("gate", "--evidence", "evidence.json", "-o", "verdict.json")
    commands = {
        "gate-block": "gate",
        "hook-gate-block": "hook gate",
        "reproduce": "reproduce evidence.json",
        "report-verdict": "report verdict.json",
    }
    # The others' JSON is the gate's.
    for name in commands if suffix == "txt" else ("gate-block", "report-verdict"):
        result = cli(*commands[name].split(), "--format", FORMATS[suffix])
        text = shown(result, suffix)
        if name == "report-verdict" and suffix == "json":
            text = text.replace(result.json["metadata"]["input_sha256"], "<hash>")
        assert_snapshot(f"{name}.{suffix}", text, example)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("hook", ["lint", "pack"])
def test_a_refused_commit(example, cli, hook, suffix):
    edit("evals/rubric.jsonl", "support.action", "support.fact")
    edit("evals/incidents.json", "critical", "low")
    git("add", "-A")
    assert_snapshot(f"hook-{hook}.{suffix}", shown(cli("hook", hook, "--format", FORMATS[suffix]), suffix))


@pytest.mark.parametrize("suffix", FORMATS)
def test_init(cli, write, suffix):
    git("init")
    write("results.jsonl", trials({11}, 4))
    result = cli("init", "--source", "acme/evalgate@v1", "--format", FORMATS[suffix])
    assert_snapshot(f"init.{suffix}", shown(result, suffix))


def test_replay(example, cli):
    edit("agent.py", "REFUND_LIMIT = 200", "REFUND_LIMIT = 2000")
    result = cli("replay", "evals/pack.json", "--call", "agent:replay", "--format", "json")
    rows = [{key: value for key, value in row.items() if key != "latency"} for row in result.json]
    assert_snapshot("replay.txt", "".join(f"{row}\n" for row in rows) + result.err)
