"""Reading the judge's reply."""

from collections.abc import Sequence

from autoresearch_action.judging.rubric import folded
from autoresearch_action.markdown import REASON_BYTES, clip, printable
from autoresearch_action.verdict import Criterion, Record
from autoresearch_app.llm import Schema
from autoresearch_app.llm.text import Malformed, read_json

LOWEST, HIGHEST = 1, 10
REASON_LENGTH = 300  # characters; held to a schema without it, a small model may never end a string


class Opinion(Record):
    """One run's reply, in the order of the criteria."""

    model: str
    scores: tuple[int, ...]
    reasons: tuple[str, ...]


def opinion_schema(criteria: Sequence[Criterion]) -> Schema:
    """The reasons come first, so that the scores can follow from them."""
    names = [criterion.name for criterion in criteria]
    reason = {"type": "string", "minLength": 1, "maxLength": REASON_LENGTH}
    score = {"type": "integer", "enum": list(range(LOWEST, HIGHEST + 1))}
    return _exactly(
        {"reasoning": _exactly(dict.fromkeys(names, reason)), "scores": _exactly(dict.fromkeys(names, score))}
    )


def _exactly(properties: dict[str, Schema]) -> Schema:
    """OpenAI's strict mode takes an object only if every key is required and no other is allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def read_opinion(reply: str, criteria: Sequence[Criterion], model: str) -> Opinion:
    """The reply must be the object itself. One found amid prose could be a quote from the judged output."""
    data = read_json(reply, _by_name)
    if not isinstance(data, dict):
        raise Malformed("it is not one JSON object")
    scores, reasons = (_section(data, key, criteria) for key in ("scores", "reasoning"))
    return Opinion(
        model=model,
        scores=tuple(map(_score, scores, criteria)),
        reasons=tuple(map(_reason, reasons, criteria)),
    )


def _by_name(pairs: list[tuple[str, object]]) -> dict[str, object]:
    named = {folded(name): value for name, value in pairs}
    if len(named) < len(pairs):
        raise Malformed("it has a key twice")
    return named


def _section(data: dict[str, object], key: str, criteria: Sequence[Criterion]) -> list[object]:
    section, names = data.get(key), [folded(criterion.name) for criterion in criteria]
    if not isinstance(section, dict) or section.keys() != set(names):
        raise Malformed(f"`{key}` is not an object with exactly the rubric's criteria as its keys")
    return [section[name] for name in names]


def _score(value: object, criterion: Criterion) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or value not in range(LOWEST, HIGHEST + 1)
    ):
        raise Malformed(f"the score for `{criterion.name}` is not a whole number from {LOWEST} to {HIGHEST}")
    return int(value)


def _reason(value: object, criterion: Criterion) -> str:
    sentence = " ".join(printable(value).split()) if isinstance(value, str) else ""
    if not sentence:
        raise Malformed(f"the reasoning for `{criterion.name}` is not a sentence")
    return clip(sentence, REASON_BYTES)
