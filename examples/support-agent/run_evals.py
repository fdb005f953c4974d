"""Run the agent on every case, and grade each reply against the rubric. A real project would ask a judge model."""

import argparse
import json
import os
import random
from pathlib import Path

import agent

EVALS = Path(__file__).parent / "evals"


def run(case, trial, seed):
    tools = []

    def call_tool(name, **arguments):
        tools.append(name)
        return agent.TOOLS[name](**arguments)

    reply = agent.answer(case["input"], call_tool, random.Random(f"{seed} {trial} {case['id']}").random)
    grades = {
        "support.fact": case["expected"] in reply,
        "support.action": tools[-1] == case["tool"],
        "support.thanks": reply.startswith("Thank"),
        "support.length": len(reply.split()) <= 40,
    }
    key = {"output_id": case["id"], "trial": trial}
    response = {**key, "input": case["input"], "expected": case["expected"], "output": reply, "tags": case["tags"]}
    return response, [{**key, "criterion_id": name, "score": int(met)} for name, met in grades.items()]


def write(name, rows):
    (EVALS / "runs" / name).write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = [json.loads(line) for line in (EVALS / "cases.jsonl").read_text().splitlines()]
    trials = {case["id"]: options.trials for case in cases}
    if wanted := os.environ.get("EVALGATE_CASES"):
        trials = {case["id"]: case["trials"] for case in map(json.loads, Path(wanted).read_text().splitlines())}
    results = [run(case, trial, options.seed) for case in cases for trial in range(trials.get(case["id"], 0))]
    write("responses.jsonl", [response for response, _ in results])
    write("labels.jsonl", [label for _, labels in results for label in labels])
