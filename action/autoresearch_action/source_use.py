"""The check `source_used`: what is tested and measured is the commit's code, and no copy of the anchor's.

A file is in use if something fails, or gives another result, when the file is spoilt. Being opened is not
enough: `git describe` and `cp` open files too.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.git import Change, list_tree, printable
from autoresearch_action.replacement import BASELINE, CANDIDATE, RUBBISH, Replacer
from autoresearch_action.source import is_prose, is_source
from autoresearch_action.verdict import Halt, Status
from autoresearch_action.workspace.site import Files, Side

CURE = (
    "Install the project in editable mode (`pip install -e .`), or move what compiles or copies it "
    f"from `setup` to `build` in {CONFIG_PATH}."
)


@dataclass(frozen=True)
class Use:
    """Who notices that a changed file is spoilt. The tests are asked only where their answer matters."""

    path: str
    benchmark: bool
    tests: bool


def check_scope(replacer: Replacer, settle_programs: Callable[[], None]) -> None:
    """Refuse a config with a benchmark that does not need the files in scope. A pass is remembered.

    `settle_programs` raises unless the programs in scope are the product.
    """
    workspace, commit = replacer.workspace, replacer.commits[BASELINE]
    passed = workspace.entry / "scope-is-used"
    if passed.exists():
        return
    paths = workspace.roles.editable(list_tree(workspace.repository, commit))
    if not paths:
        raise _invalid(
            f"{CONFIG_PATH}: `scope` matches no file that may change. Widen it. Tests and benchmarks are "
            "frozen by their names: if one of them is the product, name it in `unfreeze`."
        )
    blind = list(replacer.benchmarks)
    for group in _groups(replacer, paths, settle_programs):
        for content in (RUBBISH, None):
            if blind and group:
                side = _spoilt(replacer, BASELINE, group, content)
                blind = [name for name in blind if not replacer.noticed_by(name, side, BASELINE)]
        if not blind:
            break
    if blind:
        raise _invalid(
            f"The {blind[0]} does not use the code in `scope`: it runs as before with all of that spoilt or "
            f"deleted, so both sides would measure the same thing. {CURE} If the benchmark is of other "
            "code, remove it or correct `scope`."
        )
    passed.touch()


def uses(replacer: Replacer, changed: list[Change], ask_tests: Collection[str]) -> list[Use]:
    """The use of the changed files. It stops at the first that nothing uses, and that is not prose."""
    waiting = sorted(changed, key=lambda change: is_prose(change.path))
    found: list[Use] = []
    width = max(1, min(4, len(replacer.workspace.launcher.cores)))
    while waiting and not why_unused(found, claims_gain=False):
        tasks = [partial(_use, replacer, change, change.path in ask_tests) for change in waiting[:width]]
        found += replacer.workspace.at_once(*tasks)
        waiting = waiting[width:]
        if any(use.benchmark for use in found):  # or else a text file may be the product
            waiting = [each for each in waiting if not is_prose(each.path) or each.path in ask_tests]
    return found


def why_unused(found: list[Use], *, claims_gain: bool) -> str | None:
    for use in found:
        if not use.benchmark and not use.tests and not is_prose(use.path):
            return (
                f"Nothing builds or reads {printable(use.path)}: the tests and benchmarks run as before when "
                f"it is spoilt, so the change to it is unchecked. Leave it out of the commit. "
                f"For the owner: {CURE}"
            )
    if claims_gain and not any(use.benchmark for use in found):
        return "No benchmark uses a file that the commit changes, so the difference is not its doing."
    return None


def _groups(replacer: Replacer, paths: list[str], settle_programs: Callable[[], None]) -> Iterator[list[str]]:
    """The surest product first: it proves nothing that a benchmark needs its own script or input."""
    roles, programs = replacer.workspace.roles, replacer.workspace.programs
    sources = [path for path in paths if is_source(path) and path not in programs]
    yield sources
    settle_programs()
    yield [path for path in paths if path in programs]
    data = [path for path in paths if not is_source(path) and path not in programs]
    yield [path for path in data if not (sources and roles.is_in_doubt(path))]


def _use(replacer: Replacer, change: Change, ask_tests: bool) -> Use:
    which = CANDIDATE if change.after else BASELINE
    tests = False
    for content in (RUBBISH, None):
        side = _spoilt(replacer, which, [change.path], content)
        benchmark = any(replacer.noticed_by(name, side, which) for name in replacer.benchmarks)
        if content and (ask_tests or not (benchmark or is_prose(change.path))):
            tests = replacer.fails_tests(side)
        if benchmark or tests:
            break
    return Use(change.path, benchmark, tests)


def _spoilt(replacer: Replacer, which: int, paths: list[str], content: bytes | None) -> Side:
    """If the build refuses the spoilt files, what it makes from the sound ones is spoilt instead."""
    workspace = replacer.workspace
    spoilt: Files = dict.fromkeys(paths, (content, False) if content else None)
    if side := replacer.build(which, spoilt):
        return side
    # Written anew, so that a build which looks at dates makes everything that depends on them.
    side = replacer.build(which, workspace.contents(replacer.commits[which], paths))
    if side is None:
        message = "`build` failed on files that it had built before."
        raise Halt(Status.ERROR, "baseline_failed", message)
    draft = side.state.draft()
    for path in [*side.built, *(f"tree/{path}" for path in paths)]:
        root, _, rest = path.partition("/")
        draft.write(rest, RUBBISH, executable=False, root=root)
    side.state = draft.keep()
    return side


def _invalid(message: str) -> Halt:
    return Halt(Status.ERROR, "invalid_config", message)
