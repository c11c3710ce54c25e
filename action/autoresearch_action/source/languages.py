"""Which programming language a file is in, by the names of Pygments' lexers."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath

# Modules of Pygments, and single lexers, for data, prose and logs.
_NOT_CODE = (
    "archetype asc bibtex configs console data diff dns email gcodelexer graphviz hexdump installers json5 "
    "ldap markup procfile rdf scdoc sgf special srcinfo testing textfmts usd wowtoc xorg "
    "dtd xml rd snbt yaml+jinja"
)
_CODE_AFTER_ALL = frozenset({"docker", "terraform"})
# Extensions that Pygments lacks, or gives to a rare language as well.
_EXTENSIONS = {
    extension: name
    for name, extensions in {
        "cpp": "h hh inl ipp tpp tcc cppm ixx hip metal",
        "fortran": "f95 f08 f18",
        "fortranfixed": "for f77 ftn",
        "fsharp": "fs",
        "gas": "s",
        "gdscript": "gd",
        "glsl": "glsl comp",
        "html": "vue svelte",
        "lean4": "lean",
        "nasm": "asm",
        "objective-c++": "mm",
        "perl": "pm",
        "php": "phtml",
        "splus": "r",
        "sql": "sql",
        "typescript": "mts cts",
    }.items()
    for extension in extensions.split()
}
_INTERPRETERS = {
    **dict.fromkeys(("node", "nodejs"), "javascript"),
    **dict.fromkeys(("deno", "bun", "ts-node"), "typescript"),
    **dict.fromkeys(("dash", "ash"), "bash"),
    **dict.fromkeys(("pypy", "uv"), "python"),
    "rscript": "splus",
    "luajit": "lua",
    "tclsh": "tcl",
}
_SHEBANG = re.compile(r"#! ?(?:\S*/)?(?:env +(?:-\S+ +|\w+=\S* +)*)?([A-Za-z-]+)")


def candidates(path: str) -> list[str]:
    """The languages that the file's name allows. No lexer is loaded."""
    file = PurePosixPath(path)
    if name := _EXTENSIONS.get(file.suffix[1:].lower()):
        return [name]
    plain, patterns, _ = _index()
    for key in (file.name, f"*{''.join(file.suffixes[-2:])}", f"*{file.suffix}", f"*{file.suffix.lower()}"):
        if key in plain:
            return plain[key]
    return [name for pattern, name in patterns if fnmatchcase(file.name, pattern)]


def language(path: str, text: str) -> str | None:
    """None if it is unknown or in doubt."""
    from pygments.lexers import find_lexer_class_by_name

    names = candidates(path)
    if len(names) != 1 and (shebang := _SHEBANG.match(text[:200])):
        program = shebang[1].lower()
        return _INTERPRETERS.get(program) or _index()[2].get(program)
    if len(names) < 2:
        return names[0] if names else None
    rated = sorted((find_lexer_class_by_name(name).analyse_text(text), name) for name in names)
    return rated[-1][1] if rated[-1][0] > rated[-2][0] else None


@cache
def _index() -> tuple[dict[str, list[str]], list[tuple[str, str]], dict[str, str]]:
    """Languages by a file's name or `*.extension`, by any other pattern, and by alias."""
    from pygments.lexers import LEXERS

    plain = defaultdict(list)
    patterns = []
    by_alias: dict[str, str] = {}
    not_code = set(_NOT_CODE.split())
    for module, _, aliases, globs, _ in LEXERS.values():
        if aliases and (aliases[0] in _CODE_AFTER_ALL or not {module.split(".")[-1], aliases[0]} & not_code):
            by_alias |= dict.fromkeys(aliases, aliases[0])
            for glob in globs:
                if re.search(r"[*?\[]", glob.removeprefix("*.")):
                    patterns.append((glob, aliases[0]))
                else:
                    plain[glob].append(aliases[0])
    return dict(plain), patterns, by_alias
