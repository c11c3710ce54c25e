"""What kind of file a path is, and the lines of code that the scan searches."""

import ast
import re
import warnings
from pathlib import PurePosixPath

from autoresearch_action.source.languages import candidates

_DOUBLE = r'"(?:\\.|[^"\\\n])*+"?'
_SINGLE = r"'(?:\\.|[^'\\\n])*+'?"
_CHARACTER = r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"  # a lone quote is a lifetime, a prime or a digit separator
_TRIPLE = r'"""(?:\\.|[^\\])*?(?:"""|\Z)'
_TRIPLE_SINGLE = _TRIPLE.replace('"', "'")
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_JS_REGEX = r"(?<=[=(,:] )/(?![/*])(?:\\.|[^/\\\n])++/|(?<=[=(,:])/(?![/*])(?:\\.|[^/\\\n])++/"

# Extensions, then what is a string, then what is a comment. The scan must read the largest file to its end,
# in linear time, which the lexers of Pygments do not promise.
_SYNTAXES = [
    ("py pyx", [_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE], r"#[^\n]*"),
    (
        "c h cc cpp cxx hh hpp hxx cs java kt scala",
        [_TRIPLE, _DOUBLE, _CHARACTER],
        _SLASHES,
    ),
    ("go", [r"`[^`]*`?", _DOUBLE, _CHARACTER], _SLASHES),
    ("rs", [r'\br(?P<fence>#{0,8})".*?(?:"(?P=fence)|\Z)', r'"(?:\\.|[^"\\])*+"?', _CHARACTER], _SLASHES),
    ("js jsx mjs cjs ts tsx mts cts", [r"`(?:\\.|[^`\\])*+`?", _DOUBLE, _SINGLE, _JS_REGEX], _SLASHES),
    ("sh", [_DOUBLE, _SINGLE], r"(?<!\S)#[^\n]*"),
]
_TOKENS = {
    suffix: f"{'|'.join(strings)}|(?P<comment>{comment})"
    for suffixes, strings, comment in _SYNTAXES
    for suffix in suffixes.split()
}
_PROSE = frozenset({"md", "markdown", "rst", "adoc", "txt"})
_PROSE_NAMES = frozenset(
    {"readme", "license", "licence", "copying", "notice", "authors", "changelog", "changes"}
)


def extension(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


def is_source(path: str) -> bool:
    """Whether the name is that of a file in a programming language, and not of data or prose."""
    return bool(candidates(path))


def is_source_or_settings(path: str) -> bool:
    return is_source(path) or extension(path) in ("toml", "yaml", "yml", "xml", "svg")


def is_prose(path: str) -> bool:
    named = extension(path) in _PROSE or PurePosixPath(path).name.lower() in _PROSE_NAMES
    return named and not is_source(path)


def parse_python(data: bytes) -> ast.Module | None:
    """None for a file that this interpreter cannot parse, which may only be newer than it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(data)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def code_lines(path: str, data: bytes, *, strings: bool = True) -> list[str]:
    """The stripped lines of a language that is scanned, less comments. Without `strings`, less their text."""
    text = re.sub(
        _TOKENS[extension(path)], lambda token: _blanked(token, strings), decoded(data), flags=re.DOTALL
    )
    return [line.strip() for line in text.split("\n")]


def decoded(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))


def _blanked(token: re.Match[str], strings: bool) -> str:
    if token["comment"] is None and strings:
        return token[0]
    return (" " if token["comment"] else '""') + "\n" * token[0].count("\n")
