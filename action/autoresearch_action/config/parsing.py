"""The config's YAML as plain data, with the line of every key."""

import re
from dataclasses import dataclass, field

import yaml

MAX_DEPTH = 20
# With aliases expanded.
MAX_VALUES = 20_000
MAX_CHARACTERS = 500_000

Key = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_QUOTE = "YAML gives `{0}` a meaning at the start of a value. Put the value in quotes."


class YamlProblem(Exception):
    def __init__(self, message: str, line: int | None, key: Key = ()) -> None:
        super().__init__(message)
        self.line = line
        self.key = key


@dataclass
class Document:
    data: object = None
    lines: dict[Key, int] = field(default_factory=dict)

    def line_of(self, key: Key) -> int | None:
        """The line of the key or, if it is not in the file, of the nearest section that is."""
        return next((self.lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.lines), None)


def read_yaml(text: str) -> Document:
    try:
        _check_events(text)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_problem(error, text) from None
    except yaml.reader.ReaderError as error:
        message = f"it holds the control character U+{ord(text[error.position]):04X}. Remove it."
        raise YamlProblem(message, text.count("\n", 0, error.position) + 1) from None
    except (ValueError, OverflowError):  # PyYAML hands any `\U` escape to chr()
        raise YamlProblem("a `\\U` escape names no character. Use single quotes around it.", None) from None
    walk = _Walk()
    return Document(walk.value(root, ()) if root else None, walk.lines)


def _check_events(text: str) -> None:
    """Refuse, before any tree is built, too much of it and what was read as a tag by accident."""
    depth = values = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else None
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise YamlProblem(f"it is nested more than {MAX_DEPTH} levels deep. Flatten it.", line)
        values += isinstance(event, yaml.NodeEvent)
        if values > MAX_VALUES:
            raise YamlProblem(f"it has more than {MAX_VALUES:,} values. Shorten it.", line)
        if getattr(event, "tag", None) not in (None, _TAG + "str"):
            raise YamlProblem(_QUOTE.format("!"), line)


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> YamlProblem:
    problem, context = error.problem or "", error.context or ""
    unfinished = any(word in context for word in ("quoted scalar", "simple key", "flow"))
    mark = (error.context_mark if unfinished else None) or error.problem_mark
    if special := re.search(r"^[ \w-]*:?\xa0", text, re.MULTILINE):
        advice = "it has a no-break space, as pasted text often does. Retype it as an ordinary space."
        return YamlProblem(advice, text.count("\n", 0, special.start()) + 1)
    if "'\\t'" in problem:
        advice = "it has a tab, which YAML does not allow there. Use spaces."
    elif text.lstrip().startswith("```"):
        advice = "it starts with the fence of a Markdown code block. Remove that line and the closing one."
    elif "alias" in context + problem:
        advice = _QUOTE.format("*")
    elif "single document" in context:
        advice = "a second document starts here. Remove the `---`."
    elif "escape" in problem:
        advice = "a backslash inside double quotes starts an escape. Use single quotes."
    elif "mapping values" in problem:
        advice = "unexpected `:`. Check the indentation, and put a value that contains `: ` in quotes."
    elif unfinished:
        advice = f"not valid YAML ({problem}). Close every quote and bracket, and follow each key with `: `."
    else:
        advice = f"not valid YAML ({problem}). Check the indentation, or put the whole value in quotes."
    return YamlProblem(advice, min(mark.line, text.rstrip().count("\n")) + 1 if mark else None)


@dataclass
class _Walk:
    lines: dict[Key, int] = field(default_factory=dict)
    values: int = 0
    characters: int = 0

    def value(self, node: yaml.Node, key: Key, depth: int = 0) -> object:
        self._count(node, depth)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            self.lines.update({(*key, index): _line(item) for index, item in enumerate(node.value)})
            return [self.value(item, (*key, index), depth + 1) for index, item in enumerate(node.value)]
        return _scalar(node, key)

    def _count(self, node: yaml.Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, {MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels"
            raise YamlProblem(f"with aliases expanded it has more than {limits}. Shorten it.", _line(node))

    def _mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        for name_node, value_node in node.value:
            line = _line(name_node)
            if not isinstance(name_node, yaml.ScalarNode):
                raise YamlProblem("a list or `{…}` stands where a key should. Put it in quotes.", line, key)
            if name_node.tag == _TAG + "merge":
                merged = self._merged(value_node, key, depth) | merged
                continue
            self._count(name_node, depth)
            name = _text(name_node, key)
            if name in own:
                message = f"it is already set on line {self.lines[*key, name]}. Keep one of the two."
                raise YamlProblem(message, line, (*key, name))
            self.lines[*key, name] = line
            own[name] = self.value(value_node, (*key, name), depth)
        return merged | own

    def _merged(self, node: yaml.Node, key: Key, depth: int) -> dict[str, object]:
        merged: dict[str, object] = {}
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            keys = self.value(source, key, depth)
            if not isinstance(keys, dict):
                raise YamlProblem(
                    "`<<` takes an alias of a set of keys, like `<<: *common`.", _line(node), key
                )
            merged = keys | merged
        return merged


def _scalar(node: yaml.Node, key: Key) -> object:
    """Only unmistakable numbers and booleans are typed: YAML 1.1 reads `010` as 8 and `no` as false."""
    text = _text(node, key)
    if node.tag == _TAG + "null":
        return None
    if node.tag == _TAG + "str" or key[:1] == ("env",):  # `3.10` must not become `3.1`
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?\d{1,18}(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return text


def _text(node: yaml.Node, key: Key) -> str:
    try:  # JSON spells a character beyond U+FFFF as two escapes, which PyYAML leaves apart
        return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise YamlProblem("a `\\u` escape names no character. Remove it.", _line(node), key) from None


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
