"""Generated inputs for the speed benchmark. Each function writes its files, at a size, in the working directory."""

import json
import random
import shutil
import subprocess
import sys
from itertools import accumulate
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "support-agent"
EVAL = r"""{ for (n = 0; n < $5; n++) printf "{\"id\":\"%s\",\"score\":%d}\n", $3, $3 != "none" }"""


class Inputs:
    def __init__(self, seed):
        self.random = random.Random(seed)
        letters = "eeeeeetttttaaaaooooiiiinnnnssshhhrrrddllcumwfgypbvk"
        self.vocabulary = ["".join(self.random.choices(letters, k=self.random.randint(2, 9))) for _ in range(20_000)]
        self.zipf = list(accumulate(1 / rank for rank in range(1, 20_001)))

    def words(self, count):
        return self.random.choices(self.vocabulary, cum_weights=self.zipf, k=count)

    def text(self, count):
        return " ".join(self.words(count)).capitalize() + "."

    def edited(self, text, share):
        return " ".join(self.words(1)[0] if self.random.random() < share else word for word in text.split())

    def write(self, name, rows):
        with open(name, "w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def nothing(self, _):
        pass

    def example(self, _):
        shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
        self._commit()
        self.rubric(10)

    def _commit(self):
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for words in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", "Start"]):
            subprocess.run([*git, *words], check=True, capture_output=True)

    def project(self, cases):
        """A command that takes no time, with four records, and a change that breaks one case."""
        self.write("all.jsonl", ({"id": f"case-{number}", "trials": 1} for number in range(cases)))
        Path("eval.awk").write_text(EVAL)
        command = """awk -F '[": ,}]+' -f eval.awk "${EVALGATE_CASES:-all.jsonl}" > "$EVALGATE_OUTPUT/run.jsonl" """
        Path("evalgate.toml").write_text(f"[suites.main]\nhistory = true\ncommand = {json.dumps(command)}\n")
        for _ in range(4):
            self._commit()
            self._evalgate("run", "--max-extra", "0", "--fail-on", "never")
            self._evalgate("record")
        Path("eval.awk").write_text(EVAL.replace("none", "case-7"))

    def rubric(self, criteria):
        shared = {"domain": "support", "task_type": "reply", "severity": "warning", "scoring_type": "binary"}
        shared |= {"edge_cases": ["An empty reply."], "disagreement_risk": {"level": "low", "notes": "It is visible."}}
        rows = [
            {
                "criterion_id": f"criterion.{number}",
                "criterion": f"The reply names {self.text(18)}",
                "weight": 1 / criteria,
                "examples": [{"positive": self.text(8), "negative": self.text(8)}],
                **shared,
            }
            for number in range(criteria)
        ]
        self.write("rubric.jsonl", rows)
        self.write("reworded.jsonl", (row | {"criterion": self.edited(row["criterion"], 0.01)} for row in rows))

    def labels(self, labels):
        self.rubric(10)
        self.write("responses.jsonl", ({"output_id": f"o{n}", "output": self.text(20)} for n in range(labels // 10)))
        marks = ((n // 10, n % 10, int(self.random.random() < 0.8)) for n in range(labels))
        self.write(
            "labels.jsonl", ({"output_id": f"o{o}", "criterion_id": f"criterion.{c}", "score": s} for o, c, s in marks)
        )

    def pairs(self, pairs):
        references = (self.text(100) for _ in range(pairs))
        self.write(
            "pairs.jsonl",
            ({"id": n, "reference": r, "prediction": self.edited(r, 0.4)} for n, r in enumerate(references)),
        )

    def runs(self, cases):
        chances = self.random.choices([1, 0, 0.9, 0.5], [65, 15, 10, 10], k=cases)
        for name in ("head", "trial0", "trial1", "trial2", "trial3", "trial4"):
            scores = (int(self.random.random() < chance) for chance in chances)
            self.write(f"{name}.jsonl", ({"id": f"case-{n:07}", "score": score} for n, score in enumerate(scores)))
        trials = [f"trial{number}.jsonl" for number in range(5)]
        self._evalgate("baseline", *trials, "-o", "baseline.jsonl")
        options = ("--baseline", "baseline.jsonl", "--evidence", "evidence.json", "--fail-on", "never")
        self._evalgate("gate", "--run", "head.jsonl", *options, "-o", "verdict.json")

    def graded(self, cases):
        means = [self.random.random() for _ in range(cases)]
        for name, trials in (("head.jsonl", 1), ("trials.jsonl", 5)):
            drawn = ((n, t, self.random.gauss(mean, 0.1)) for n, mean in enumerate(means) for t in range(trials))
            self.write(name, ({"id": f"q{n}", "trial": t, "score": round(min(1, max(0, s)), 4)} for n, t, s in drawn))
        self._evalgate("baseline", "trials.jsonl", "-o", "graded.jsonl")

    def traces(self, traces):
        def trace(number):
            order = {"order": f"A-{self.random.randrange(10**6)}"}
            steps = [{"op": op, "input": order, "output": {"note": self.text(8)}, "status": "ok"} for op in "abc"]
            outcome = "failed" if number % 10 == 0 else "passed"
            texts = {"input": self.text(15), "expected": self.text(10), "actual": self.text(10)}
            return {
                "trace_id": f"t{number}",
                "entrypoint": f"flow{number % 7}",
                "outcome": outcome,
                **texts,
                "steps": steps,
            }

        self.write("traces.jsonl", map(trace, range(traces)))

    def pack(self, cases):
        self.traces(10 * cases)
        self._evalgate("compile", "traces.jsonl", "-o", "pack.json")
        Path("echo.py").write_text("def replay(case):\n    return case.input\n")

    def ratings(self, labels):
        def rating(number):
            item = number // 3
            truth = item * 7919 % 5 + 1
            who = f"r{(item + number % 3) % 8}"
            return {
                "item_id": f"i{item}",
                "criterion_id": f"c{item % 4}",
                "reviewer_id": who,
                "judge_id": who,
                "batch_id": f"week{item * 20 * 3 // labels}",
                "score": truth if self.random.random() < 0.7 else self.random.randint(1, 5),
                "gold_score": truth,
            }

        self.write("ratings.jsonl", map(rating, range(labels)))

    def items(self, items):
        texts = []
        for _ in range(items):
            near = texts and self.random.random() < 0.02
            texts.append(
                self.edited(self.random.choice(texts), 0.08) if near else self.text(self.random.randint(15, 60))
            )
        self.write("items.jsonl", ({"item_id": f"i{n}", "text": text} for n, text in enumerate(texts)))

    def scenarios(self, models):
        def figures():
            return {f"c{number}": self.random.random() for number in range(20)}

        scenarios = {
            "criteria": [{"criterion_id": name} for name in figures()],
            "models": [{"model_id": f"m{number}", "scores": figures()} for number in range(models)],
            "scenarios": [{"scenario_id": f"s{number}", "weights": figures()} for number in range(10)],
        }
        self.write("scenarios.json", [scenarios])

    def _evalgate(self, *words):
        subprocess.run([sys.executable, "-m", "evalgate", *words], check=True, capture_output=True)
