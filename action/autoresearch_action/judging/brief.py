"""Loading what the judge is told from the anchor: the goal, the rubric and the exemplars."""

import unicodedata
from pathlib import Path

from autoresearch_action.config import CONFIG_PATH, Config
from autoresearch_action.judging.rubric import RubricError, parse_rubric
from autoresearch_action.source import text
from autoresearch_action.source.git import blob_sizes, escaped, list_tree, read_blobs
from autoresearch_action.verdict import Brief, Exemplar, Grade, Halt, invalid_config

TEXT_BYTES = 32 * 1024  # of the rubric, an exemplar or an output
EXEMPLARS_BYTES = 64 * 1024
MAX_EXEMPLARS = 10
GRADES: tuple[Grade, ...] = ("gold", "trash")


def load_brief(repository: Path, anchor: str, config: Config) -> Brief:
    judge = config.judge
    assert judge
    tree = _Tree(repository, anchor)
    if judge.rubric not in tree.files:
        raise tree.missing("rubric", judge.rubric, "file")
    rubric = tree.text(judge.rubric)
    try:
        criteria = parse_rubric(rubric)
    except RubricError as error:
        raise _invalid(judge.rubric + (f", line {error.line}" if error.line else ""), str(error)) from None
    return Brief(
        name=config.benchmarks[0].label,
        goal=config.goal,
        rubric=rubric,
        criteria=criteria,
        exemplars=_exemplars(tree, judge.exemplars) if judge.exemplars else [],
        runs=judge.runs,
        min_effect_pct=config.min_effect_pct,
    )


def legible(raw: str) -> str:
    """The text as a reader sees it: no byte order mark, CRLF, escape code or invisible character."""
    return unicodedata.normalize("NFC", text.printable(raw))


class _Tree:
    def __init__(self, repository: Path, commit: str) -> None:
        self.repository, self.commit = repository, commit
        listing = list_tree(repository, commit)
        self.files = {unicodedata.normalize("NFC", path): entry for path, entry in listing.items()}

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.files if path.startswith(f"{folder}/"))

    def text(self, path: str) -> str:
        sha = self.files[path].sha
        if not self.files[path].is_file:
            raise _invalid(path, "it is a symlink or a submodule. Commit it as an ordinary file.")
        if blob_sizes(self.repository, [sha])[sha] > TEXT_BYTES:
            raise _invalid(path, f"it is over {TEXT_BYTES // 1024} KB. Shorten it.")
        try:
            return legible(read_blobs(self.repository, [sha])[sha].decode())
        except UnicodeDecodeError:
            raise _invalid(path, "it is not UTF-8 text. Save it as UTF-8.") from None

    def missing(self, key: str, path: str, kind: str) -> Halt:
        beside = f".autoresearch/{path}"
        found = beside in self.files or self.under(beside)
        return _invalid(
            CONFIG_PATH,
            f"`{key}` names `{path}`, but commit {self.commit[:12]} has no such {kind}. Paths start at the "
            f"repository's root: {f'write `{beside}`' if found else 'correct it, or commit what it names'}.",
        )


def _exemplars(tree: _Tree, folder: str) -> list[Exemplar]:
    if not tree.under(folder):
        raise tree.missing("exemplars", folder, "folder")
    graded = [
        (grade, path)
        for grade in GRADES
        for path in tree.under(f"{folder}/{grade}")
        if not path.rpartition("/")[2].startswith(".")
    ]
    if not graded:
        raise _invalid(folder, "it has no exemplars. Put good outputs in `gold/` and bad ones in `trash/`.")
    if len(graded) > MAX_EXEMPLARS:
        raise _invalid(folder, f"it has {len(graded)} exemplars. Keep at most {MAX_EXEMPLARS}.")
    exemplars = [Exemplar(path=escaped(path), grade=grade, text=tree.text(path)) for grade, path in graded]
    if sum(len(exemplar.text.encode()) for exemplar in exemplars) > EXEMPLARS_BYTES:
        raise _invalid(folder, f"the exemplars together are over {EXEMPLARS_BYTES // 1024} KB. Shorten them.")
    return exemplars


def _invalid(place: str, text: str) -> Halt:
    return invalid_config(f"{escaped(place)}: {text}")
