"""A project in judge mode, and a judge that reads the scores off the text that it is shown."""

import itertools
import json
import re
from collections import defaultdict

from autoresearch_action.recording.checks import FOR_JUDGE
from autoresearch_action.verdict import Brief, Check, Criterion, Exemplar, Outputs, Status, Verdict

RUBRIC = """\
### Clarity (weight: 0.6)
10 is plain, 5 needs a second reading, 1 is a riddle.

### Tône (weight: 0.4)
10 is kind, 5 is curt, 1 blames the reader.
"""
JUDGE = {"generate": "cat src/text", "rubric": "rubric.md", "exemplars": "exemplars", "runs": 3}
FILES = {
    "rubric.md": RUBRIC,
    "exemplars/gold/a.txt": "worth 9\n",
    "exemplars/trash/b.txt": "worth 2\n",
    "src/text": "worth 5\n",
}
CONFIG = {"goal": "Kinder errors", "scope": ["src/**"], "test": "true", "benchmarks": [{"judge": JUDGE}]}
BRIEF = Brief(
    name="quality",
    goal="Kinder errors",
    rubric=RUBRIC,
    criteria=[Criterion(name="Clarity", weight=0.6), Criterion(name="Tône", weight=0.4)],
    exemplars=[
        Exemplar(path="exemplars/gold/a.txt", grade="gold", text="worth 9\n"),
        Exemplar(path="exemplars/trash/b.txt", grade="trash", text="worth 2\n"),
    ],
    runs=3,
    min_effect_pct=1,
)
KEEP_CALLS = 2 * 3 + 2 * 8 + 2 * 3  # the first runs, the pairs that confirm them, and the exemplars


def unscored(base="worth 5", candidate="worth 5", **brief):
    outputs = Outputs(brief=BRIEF.model_copy(update=brief), base=base, candidate=candidate)
    checks = [Check(name=name, state="passed") for name in FOR_JUDGE]
    return Verdict(
        status=Status.ERROR, reason="unscored", message="Unscored.", outputs=outputs, checks=checks
    )


def reply(clarity, tone=None, reason="It reads so."):
    scores = {"Clarity": clarity, "Tône": clarity if tone is None else tone}
    return json.dumps({"scores": scores, "reasoning": dict.fromkeys(scores, reason)})


def shown(user_prompt):
    return re.search(r"<(output-\w+)>\n(.*)\n</\1>", user_prompt, re.DOTALL)[2]


class Reader:
    """Gives `worth 7` a 7 each time, and `worth 3 9 6` those scores in turn."""

    name = "reader"

    def __init__(self):
        self.asked, self.turns = [], defaultdict(itertools.count)

    def ask(self, system, user, schema=None):
        self.asked.append((system, user))
        scores = re.findall(r"\d+", shown(user))
        return reply(int(scores[next(self.turns[shown(user)]) % len(scores)]))

    def __call__(self, request):
        return self.ask(request.system, request.user)
