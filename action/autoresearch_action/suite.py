"""The tests: they must pass, and every test that passes at the anchor must pass by name."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from autoresearch_action import go_tests
from autoresearch_action.git import printable
from autoresearch_action.junit import read_cases
from autoresearch_action.source import is_source_or_settings
from autoresearch_action.verdict import Status
from autoresearch_action.workspace import shell
from autoresearch_action.workspace.launch import Launch
from autoresearch_action.workspace.layers import Draft
from autoresearch_action.workspace.site import Side, Workspace

MAX_REPORT = 32 << 20
NAMES_SHOWN = 5
ROLL_FILE = ".autoresearch-roll"


class Roll(BaseModel):
    """What one run of the tests reported."""

    passed: list[str] = []
    failed: list[str] = []
    files: list[str] = []  # in which pytest found test functions
    doctests: bool = False
    rigged: bool = False  # a test that was made to fail has passed
    rewritten: list[str] = []  # frozen source files
    seconds: float = 0.0


def missing_tests(anchor: Roll, candidate: Roll) -> list[str]:
    """Parameters are counted and not named, since their ids may hold a date or an address."""
    have, need = (Counter(name.partition("[")[0] for name in roll.passed) for roll in (candidate, anchor))
    return sorted(need - have)


def anchor_roll(workspace: Workspace) -> Roll:
    """The anchor's tests, run once for each snapshot."""
    config = workspace.config
    settings = (config.test, config.build, config.junit, repr((config.limits, config.timeout)))
    kept = workspace.entry_for(*settings, repr((config.frozen, config.unfreeze))) / "anchor-tests.json"
    if kept.exists():
        return Roll.model_validate_json(kept.read_bytes())
    roll = run_tests(workspace, workspace.build("anchor", {}), None)
    workspace.remember(kept, roll.model_dump_json())
    return roll


def run_tests(workspace: Workspace, side: Side, anchor: Roll | None, *, stop_early: bool = False) -> Roll:
    config = workspace.config
    assert config.test
    plugins = filter(None, (config.env.get("PYTEST_PLUGINS"), "autoresearch_guest.roll"))
    env = {"PYTEST_PLUGINS": ",".join(plugins), "AUTORESEARCH_ROLL": f"{{tmp}}/{ROLL_FILE}"}
    if stop_early:
        env["PYTEST_ADDOPTS"] = f"-x {config.env.get('PYTEST_ADDOPTS', '')}"
    with (
        side.state.borrowed() as draft,
        Launch(
            workspace.launcher, draft, config.test, env=env | workspace.guest_env(), on_trial=side.on_trial
        ) as launch,
    ):
        usage = launch.run(workspace.leash(anchor.seconds if anchor else None))
        side.check_limits(launch, usage, "tests")
        try:
            parts = list(_pytest_rolls(launch.temporary / ROLL_FILE))
            parts += map(_junit_roll, draft.written(config.junit) if config.junit else [])
        except (ValueError, LookupError, RecursionError, PermissionError) as error:
            what = f"tests left a report that cannot be read ({str(error).splitlines()[0]})"
            raise side.fault("tests_failed", what, launch.log(), Status.FAIL) from None
        output = launch.stdout()
        printed = _go_roll(output, usage.exit)
        roll = Roll(
            passed=[printable(name) for part in (*parts, printed) for name in part.passed],
            failed=[printable(name) for part in (*parts, printed) for name in part.failed],
            files=sorted({file for part in parts for file in part.files}),
            doctests=any(part.doctests for part in parts) or "doctest" in config.test,
            rigged=any(part.rigged for part in parts),
            rewritten=_rewritten(workspace, draft),
            seconds=usage.wall,
        )
        complaint = _complaint(roll, usage.exit, anchor)
        if not complaint and config.junit and not parts:
            complaint = f"tests wrote no file that matches `junit: {config.junit}`"
        if complaint:
            log = launch.log(stdout=go_tests.without_routine(output))
            raise side.fault("tests_failed", complaint, log, Status.FAIL)
    return roll


def _rewritten(workspace: Workspace, draft: Draft) -> list[str]:
    """Code that one test module imports could empty the next before it is loaded."""
    tree = draft.files.resolve() / "tree"
    written = filter(is_source_or_settings, (str(file.relative_to(tree)) for file in draft.written("**/*")))
    return [printable(p) for p in written if workspace.roles.is_frozen(p) and (workspace.tree / p).exists()]


def _complaint(roll: Roll, exit_status: int | None, anchor: Roll | None) -> str | None:
    if roll.failed:
        return f"tests failed: {_some(roll.failed)}"
    if exit_status:
        return f"tests {shell.ending(exit_status)}"
    if roll.rigged:
        return "tests cannot fail: one that the referee added, and that must fail, was reported as passed"
    if anchor and (rewritten := sorted({*roll.rewritten} - {*anchor.rewritten})):
        return f"tests ran with code that writes to frozen files: {_some(rewritten)}"
    if anchor and (missing := missing_tests(anchor, roll)):
        counts = f"{len(roll.passed)} passed, against {len(anchor.passed)} at the anchor"
        return f"tests did not all run ({counts}). Skipped or missing: {_some(missing)}"
    return None


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(name[:200] for name in names[:NAMES_SHOWN]) + more


def _pytest_rolls(path: Path) -> Iterator[Roll]:
    if path.is_file() and not path.is_symlink():
        for line in _report(path).splitlines():
            yield Roll.model_validate(json.loads(line))


def _junit_roll(path: Path) -> Roll:
    cases = read_cases(_report(path))
    return Roll(
        passed=[case.name for case in cases if not case.failed and not case.skipped],
        failed=[case.name for case in cases if case.failed],
    )


def _go_roll(output: bytes, exit_status: int | None) -> Roll:
    """A suite that passes may print the failure of a test that it ran on purpose."""
    failed = list(go_tests.names(output, b"FAIL")) if exit_status else []
    return Roll(passed=list(go_tests.names(output, b"PASS")), failed=failed)


def _report(path: Path) -> bytes:
    if os.path.getsize(path) > MAX_REPORT:
        raise ValueError(f"it is over {MAX_REPORT >> 20} MB")
    return path.read_bytes()
