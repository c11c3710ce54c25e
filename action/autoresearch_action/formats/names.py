"""What the name or the unit of a number says about it."""

import re
from functools import lru_cache

from autoresearch_action.verdict import Direction

_UNITS = {
    1e-12: "ps|picos(ecs?|econds?)?",
    1e-9: "ns(ecs?)?|nanos(ecs?|econds?)?",
    1e-6: "[u\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]s(ecs?)?|micros(ecs?|econds?)?",
    1e-3: "ms(ecs?)?|millis(ecs?|econds?)?",
    1.0: "s|secs?|seconds?",
    60.0: "mins|minutes?",  # `min` is as often a minimum
    3600.0: "hrs?|hours?",
}
_UNIT = "|".join(_UNITS.values())
_TIME = "(run|wall|cpu|real)?time|timings?|elapsed|duration|latency|latencies"
_COUNTED = (
    "ops?|reqs?|requests|queries|tok|toks|tokens|it|iters?|iterations|items|rows|records|events|msgs?|messages"
    "|frames|samples|images|imgs?|docs|lines|calls|steps|txns?|transactions|elems?|nodes|bytes|[kmgt]i?b"
)
_RATE = re.compile(
    rf"\bper (\d+ |cpu |wall )?({_UNIT}|min|h|day|cycle|watt|joule)\b|persec"
    rf"|\b({_COUNTED}) (s|sec|ps)$|^ops ms$"
    r"|\b([kmg]?(q|r|t|f|i|e|w|s|n|b|io)ps|[kmgt]i?bps|[kmgt]flops|[kmg]ops|[rtw]pm|[kmg]?hz)\b"
)
# These say that higher is better wherever they stand, as in `time_saved_ms`.
_GAIN = re.compile(r"speed ?up|\b(saved|savings?|reduction|improvement|gain|faster|uptime|higher)\b")
_HIGHER = re.compile(
    r"\w*(accura|throughput|coverage|reward|bandwidth|precision|recall|fitness|similarity|efficiency)\w*"
    r"|(val|test|train|eval|top)?acc|f1|r2|(roc|pr)?auc|auroc|auprc|ap|m?iou|dice|bleu|rouge[ln]?|meteor|ndcg"
    r"|mrr|mcc|kappa|psnr|ssim|snr|elo|sharpe|(f1?|z)?scores?|hits?|hitrate|wins?|winrate|pass(ed|ing|rate)?"
    r"|success(es|ful)?|succeeded|solved|correct(ness)?|quality|speed|rate|ratio|ops|flops|tput|thrpt|thru?put"
    r"|goodput|profit|pnl|revenue|returns?|yield|utili[sz]ation|availability|likelihood|correlation|points"
    r"|sensitivity|specificity|perf|performance|rating|fidelity|covered|topk|em|match(es|ed)?|fmeasure|jaccard"
    r"|spearman|pearson|kendall|rsquared|(hash|frame|bit|data)rate|factor|ipc|tpr|tnr|ppv|agreement|purity"
    r"|silhouette|concordance"
)
_BAD = re.compile(
    r"loss(es)?|err|errors?|miss(es|ed)?|fail(s|ed|ures?)?|faults?|drop(s|ped)?|timeouts?|retries|penalty"
    r"|regret|r?mse|mae|mape|wer|cer|perplexity|ppl|bpb|nll|slowdown|overhead|cost|lower"
)
_SPENT = re.compile(
    rf"{_UNIT}|{_TIME}|size|bytes|[kmg]i?b|mem|memory|rss|heap|allocs?|allocations|cycles|instructions"
)
_WEAK = (
    "rate",
    "ratio",
    "perf",
    "performance",
    "ops",
    "points",
    "pass",
    "factor",
    "match",
    "matches",
    "topk",
)  # `error_rate`, `size_ratio`
_QUALIFIER = re.compile(r" (?:per|at|to|vs|under|with|of|in|for|after|by|on) ")


def _words(name: str) -> str:
    """`parseMs`, `parse_ms` and `parse (ms)` are all `parse ms`."""
    name = re.sub(r"\bmAP|(?<=_)mAP|(?i:^(?:(?:val|test|eval)_)?map(?=$|[_@]?\d))", " ap ", name[:1000])
    name = re.sub(
        r"IoU|[KMGT]i?[Bb]ps|[KMGT]iB|[KMGT]?FLOPs|IOPs|nDCG|PnL", lambda m: f" {m[0].lower()} ", name
    )
    name = re.sub(r"(?i)top[_-]?\d+", " topk ", re.sub(r"(?i)\b([fr])[_-](measure|squared)", r"\1\2", name))
    name = re.sub(r"(?i)(?<=_)s\d+$", "", name)  # a numbered split or stage, and no unit
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    name = name.lower().replace("/", " per ").replace("@", " at ")
    return " ".join(re.findall(r"(?:f1|r2)(?!\d)|[^\W\d_]+|\d+", name))


def is_rate(name: str) -> bool:
    """Whether it is so much in a unit of time."""
    return bool(_RATE.search(_words(name)))


def seconds_per_unit(name: str) -> float | None:
    """None unless the name is that of a time. A time that names no unit is taken to be in seconds."""
    if is_rate(name):
        return None
    words = _words(name).split()
    for word in reversed(words):
        for seconds, spellings in _UNITS.items():
            if re.fullmatch(spellings, word):
                return seconds
    return 1.0 if any(re.fullmatch(_TIME, word) for word in words) else None


@lru_cache(maxsize=4096)
def is_rounded(name: str) -> bool:
    """Whether a whole number of this name is a measurement cut short, rather than a count."""
    named = re.search(r"throughput|bandwidth|\b(speed|rate|pct|percent)\b", _words(name))
    return bool(named) or is_rate(name) or seconds_per_unit(name) is not None


@lru_cache(maxsize=4096)
def suggested_direction(name: str) -> Direction | None:
    """The last telling word decides, as in `score_time_ms`, unless it only qualifies: `recall_at_5ms`."""
    words = _words(name)
    if _GAIN.search(words):
        return "higher"
    if _RATE.search(words):
        return "lower" if _BAD.fullmatch(_last_telling(words) or "") else "higher"
    if word := _last_telling(words):
        in_units = re.search(r"(throughput|bandwidth|speed) ([kmg]i?b|bytes|s|sec)$", words)
        return "higher" if _HIGHER.fullmatch(word) or in_units else "lower"
    return None


def _last_telling(words: str) -> str | None:
    for part in _QUALIFIER.split(words):
        telling = [
            word for word in part.split() if any(kind.fullmatch(word) for kind in (_HIGHER, _BAD, _SPENT))
        ]
        if telling:
            return ([word for word in telling if word not in _WEAK] or telling)[-1]
    return None


def in_command(command: str) -> list[str]:
    """The parts of a command that may name what it prints: not a flag such as `-s`, or the format `%s`."""
    parts = re.findall(r"\w[\w-]*(?:/s(?:ec)?\b(?![./]))?", re.sub(r"(?<!\w)[-%]\w{1,3}\b", " ", command))
    return [
        part for part in parts if len(part) > 1 and part not in ("map", "return", "pass", "yield", "perf")
    ]
