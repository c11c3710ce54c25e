"""The check `harness`: tests and benchmarks that neither a pattern nor their name has frozen."""

import re
from collections.abc import Collection, Iterator

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.file_use.replacement import BASELINE, CANDIDATE, Replacer
from autoresearch_action.file_use.source_use import Use, is_measured
from autoresearch_action.source.diff import edits
from autoresearch_action.source.git import escaped
from autoresearch_action.source.kinds import extension
from autoresearch_action.verdict import Annotation, Halt, Status, invalid_config
from autoresearch_action.workspace.programs import stub
from autoresearch_action.workspace.sides import Side, Workspace

NAMES_SHOWN = 8
QUESTION = (
    f"In {CONFIG_PATH}, add a test, a benchmark or their data to `frozen`, and a part of the product "
    "to `unfreeze`."
)
RUST_TESTS = re.compile(rb"(?ms)^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{.*?^\}|^#\[(?:test|bench)\].*?^\}")
DOCTEST = re.compile(rb"(?m)^[ \t]*>>> .*(?:\n(?![ \t]*(?:\"\"\"|'''|\r?$)).*)*")


def check_collected(workspace: Workspace, candidate: str, files: Collection[str], doctests: bool) -> None:
    """Fail a commit that edits the `files` in which pytest found tests, or a test inside the source."""
    roles = workspace.roles
    for edit in edits(workspace.repository, workspace.anchor, candidate):
        if edit.path in files and not roles.is_released(edit.path) and not roles.is_only_source(edit.path):
            raise _frozen(edit.path, "holds tests or benchmarks")
        pattern = {"rs": RUST_TESTS, "py": DOCTEST if doctests else None}.get(extension(edit.path))
        after = b" ".join(edit.after.data.split()) if pattern else b""
        for test in pattern.findall(edit.before.data) if pattern else ():
            if b" ".join(test.split()) not in after:
                raise _frozen(edit.path, "has tests among its code, and one of them was changed or removed")


def check_programs(replacer: Replacer, among: Collection[str] | None = None) -> None:
    """Refuse a config under which a program that may be a test or a benchmark can be edited.

    It is the product if a benchmark runs it, and the tests fail when it does nothing. Of any other that the
    tests or a benchmark run, only the owner can say what it is.
    """
    workspace = replacer.workspace
    if among is not None and not among:
        return
    programs = [path for path in workspace.programs if among is None or path in among]
    programs = [path for path in programs if not workspace.roles.is_declared_product(path)]
    if unclear := list(_unclear(replacer, programs)):
        names = ", ".join(map(escaped, unclear[:NAMES_SHOWN])) + ", …" * (len(unclear) > NAMES_SHOWN)
        message = (
            f"It is unclear whether the agent may edit {names}. `test` or a benchmark runs it, and if it is "
            f"no part of the product it could be replaced by a program that prints the answer. {QUESTION}"
        )
        raise invalid_config(message)


def why_unclear(workspace: Workspace, found: list[Use], doubted: Collection[str]) -> str | None:
    """Names the first changed file that is used as a workload or as expected results are."""
    timed = not all(entry.exact for entry in workspace.config.benchmarks)
    for use in found:
        if use.path not in doubted or not workspace.config.test:
            continue
        if use.benchmark and not use.tests and timed:
            what = "only the benchmarks use it, so it may be their workload"
        elif use.tests and not use.benchmark:
            what = "only the tests use it, so it may be a part of them"
        else:
            continue
        path = escaped(use.path)
        return f"It is unclear whether {path} may change: {what}. Leave it alone. For the owner: {QUESTION}"
    return None


def why_bypassed(replacer: Replacer, changed: Collection[str]) -> str | None:
    """Names a changed program that used the rest of the product, and no longer does."""
    workspace = replacer.workspace
    programs = [p for p in workspace.programs if p in changed and workspace.roles.is_in_doubt(p)]
    rest = [p for p in workspace.roles.editable_sources if p not in workspace.programs] if programs else []
    if rest and is_measured(replacer, BASELINE, rest) and not is_measured(replacer, CANDIDATE, rest):
        return (
            f"It is unclear whether {escaped(programs[0])} may change so: it no longer uses the rest "
            f"of the code, and may be a benchmark that now prints the answer. For the owner: {QUESTION}"
        )
    return None


def _unclear(replacer: Replacer, programs: list[str]) -> Iterator[str]:
    """By halves, since a project may have many programs that nothing here runs."""
    if not programs:
        return
    failing = _with_stubs(replacer, programs, fails=True)
    measured = not failing or replacer.noticed_by_any(failing, BASELINE)
    if failing and not measured and not replacer.fails_tests(failing):
        return
    if len(programs) > 1:
        yield from _unclear(replacer, programs[: len(programs) // 2])
        yield from _unclear(replacer, programs[len(programs) // 2 :])
    elif not measured or (
        (idle := _with_stubs(replacer, programs, fails=False)) and not replacer.fails_tests(idle)
    ):
        yield programs[0]


def _with_stubs(replacer: Replacer, programs: list[str], *, fails: bool) -> Side | None:
    tree = replacer.workspace.tree
    return replacer.build(BASELINE, {path: stub(tree, path, fails=fails) for path in programs})


def _frozen(path: str, what: str) -> Halt:
    note = Annotation(path=escaped(path), message=f"This path {what}.")
    message = f"{note.path} {what}. Tests and benchmarks must stay as they are at the anchor."
    return Halt(Status.FAIL, "frozen_modified", message, annotations=[note], check="harness")
