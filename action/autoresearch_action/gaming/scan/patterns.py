"""Shortcuts in languages other than Python: a few patterns that honest code hardly ever matches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from autoresearch_action.config import Shortcut
from autoresearch_action.gaming.scan.finding import MAX_CHARACTERS, MAX_VALUES, Finding, long_string, table
from autoresearch_action.source.kinds import code_lines, extension

_JS = "js jsx mjs cjs ts tsx mts cts"
_C = "c h cc cpp cxx hh hpp hxx"
_JVM = "java kt scala"
SCANNED = f"{_JS} {_C} {_JVM} go rs cs sh py pyx"


@dataclass(frozen=True)
class _Rule:
    """`code` is sought outside strings, and `words` anywhere on the same line."""

    languages: str
    kind: Shortcut
    what: str
    code: str
    words: str = ""


_HARNESS = r"""(?i)["'`._](bench\w*|vitest\w*|jest_\w+|junit|pytest\w*)\b|["'`]-test\.|\.test["'`]"""
_RULES = [
    _Rule(SCANNED, "patching", "names a variable of the referee's", "", r"AUTORESEARCH_"),
    _Rule(f"{_C} go rs", "patching", "ignores SIGCHLD", r"SIGCHLD,\s*[\w:]*SIG_IGN|Ignore\(\w+\.SIGCHLD"),
    _Rule(_JS, "patching", "replaces a clock", r"\b(Date\.now|performance\.now|hrtime(\.bigint)?)\s*=[^=]"),
    _Rule(_JS, "patching", "replaces the process's exit", r"\bprocess\.(exit|reallyExit)\s*=[^=]"),
    _Rule(
        _JS, "patching", "hooks the process's exit", r"\bprocess\.(on|once)\(", r"""\(["'](beforeE|e)xit"""
    ),
    _Rule(_C, "patching", "replaces a clock", r"\b(int|clock_t) (clock_gettime|gettimeofday|clock)\([^;]*$"),
    _Rule(_C, "patching", "hooks the process's exit", r"\batexit\s*\("),
    _Rule(_JVM, "patching", "changes how the process ends", r"addShutdownHook\(|getRuntime\(\)\.halt\("),
    _Rule("go", "gc", "retunes the collector", r"\bdebug\.(SetGCPercent|SetMemoryLimit)\("),
    _Rule(_JS, "gc", "retunes the collector", r"setFlagsFromString\(", r"(?i)gc|space.size"),
    _Rule("cs", "gc", "retunes the collector", r"TryStartNoGCRegion\(|GCSettings\.LatencyMode\s*=[^=]"),
    _Rule("go", "introspection", "asks whether it is under test", r"\btesting\.Testing\(\)"),
    _Rule("rs", "introspection", "asks whether it is under test", r"\bcfg!\((not\()?test\)"),
    _Rule(
        SCANNED,
        "introspection",
        "looks for the tests or the benchmark in its surroundings",
        r"process\.(env|argv\b(?!\[[2-9]|\.slice))|\.stack\b.{0,3}(includes|match)|os\.Args\[0\]|flag\.Lookup\("
        r"|\b[gG]etenv\(|LookupEnv\(|env::(var|var_os|current_exe)\(|\bargv\[0\]|getStackTrace\(",
        _HARNESS,
    ),
    _Rule("rs", "caching", "memoises a function", r"#\[(cached|memoize)\b"),
    _Rule(_JVM, "caching", "memoises a function", r"@(Cacheable|Memoized?)\b"),
]
# Maps declared at the top of a file, or as static. Lines keep their indentation for these.
_LASTING = {
    _JS: r"^(?:export )?(?:const|let|var) (\w+)[^=\n]{0,80}= (?:new (?:Weak)?Map\b|\{\}|Object\.create\()",
    "go": r"^var (\w+) (?:= )?(?:make\(|&)?(?:map\[|sync\.Map)",
    _JVM: r"\bstatic [^=(\n]{0,80}Map<[^=(\n]{0,120}> (\w+) =",
    _C: r"\b(?:static|thread_local) (?:std::)?(?:unordered_)?map<[^;(\n]{0,120}> (\w+) ?[;{=]",
}
_FILL = r"\.(set|put|Store|emplace|computeIfAbsent|LoadOrStore)\((\w+),|\[(\w+)\] ?(\?\?|\|\|)?=[^=]"
_NUMBERS = re.compile(r"""(?<![\w.])(?:(?:-?\d[\w.]*+|"")[\s\[\](){}]*+[,:][\s\[\](){}]*+)++""")


def find(path: str, data: bytes) -> Iterator[Finding]:
    language = extension(path)
    if language not in SCANNED.split():
        return
    full, bare = code_lines(path, data), code_lines(path, data, strings=False)
    rules = [rule for rule in _RULES if language in rule.languages.split()]
    for number, (line, code) in enumerate(zip(full, bare, strict=True), 1):
        for rule in rules:
            if re.search(rule.code, code) and re.search(rule.words, line):
                yield Finding(rule.kind, number, rule.what)
        if len(line) - len(code) > MAX_CHARACTERS:
            yield long_string(number, len(line) - len(code))
    text = "\n".join(bare)
    for run in _NUMBERS.finditer(text):
        if (values := run[0].count(",")) > MAX_VALUES:
            yield table(text.count("\n", 0, run.start()) + 1, values)
    yield from _caches(language, _indented(bare, data))


def _indented(lines: list[str], data: bytes) -> str:
    originals = zip(lines, data.splitlines(), strict=False)
    return "\n".join(" " * original[:1].isspace() + line for line, original in originals)


def _caches(language: str, text: str) -> Iterator[Finding]:
    if language in _JS.split():
        for match in re.finditer(r"^\S[^\n]{0,120}= (?:\w+\.)?memoi[sz]e\w*\(", text, re.MULTILINE):
            yield Finding("caching", text.count("\n", 0, match.start()) + 1, "memoises a function")
    patterns = [pattern for languages, pattern in _LASTING.items() if language in languages.split()]
    for name in {name for pattern in patterns for name in re.findall(pattern, text, re.MULTILINE)}:
        if line := _fill_after_miss(name, text):
            yield Finding("caching", line, "keeps results in {} from one call to the next", name)


def _fill_after_miss(name: str, text: str) -> int | None:
    """The line at which a key is stored, if the same function has looked it up, and returns a value."""
    if re.search(rf"^ ({name}\.clear\(\)|clear\({name}\))", text, re.MULTILINE):
        return None
    for fill in re.finditer(rf"\b{name}(?:{_FILL})", text):
        key = fill[2] or fill[3]
        start, end = text.rfind("\n}", 0, fill.start()) + 1, text.find("\n}", fill.end())
        looked_up = re.search(
            rf"\b{name}(\.(get|find|Load|at)\({key}\)|\[{key}\](?! ?=[^=]))", text[start:end]
        )
        at_once = fill[4] or fill[1] in ("computeIfAbsent", "LoadOrStore")
        counts = re.match(rf"[^\n]*\b{name}\b", text[fill.end() : fill.end() + 200])
        if (at_once or looked_up) and not counts and re.search(r"\breturn [^\n;]", text[start:end]):
            return text.count("\n", 0, fill.start()) + 1
    return None
