"""The checks `harness` and `source_used`, which break a file to find out what uses it.

The functions here make them in the order that runs the least.
"""

import functools

from autoresearch_action.file_use import harness, source_use
from autoresearch_action.file_use.replacement import Replacer
from autoresearch_action.recording.recorder import JobRecorder
from autoresearch_action.scoring.decision import Decision, discard
from autoresearch_action.source.git import changes


def check_set_up(replacer: Replacer, recorder: JobRecorder) -> None:
    """Raise the ERROR for what is wrong with the config, whatever the commit."""
    workspace, job = replacer.workspace, recorder.job
    settle_programs = functools.cache(lambda: harness.check_programs(replacer))
    with recorder.stage("scope"):
        if job.kind == "calibration":
            recorder.progress("Checking that the tests and benchmarks use the code in scope")
            settle_programs()
        if not recorder.checks.is_waived("source_used", workspace.config):
            source_use.check_scope(replacer, settle_programs)
            if job.kind == "calibration":
                _check_tests(replacer, recorder)


def check_commit(replacer: Replacer, recorder: JobRecorder, *, claims_gain: bool) -> Decision | None:
    """For a commit that could be kept. The commits of an end-to-end job have each been through this."""
    workspace, job, checks = replacer.workspace, recorder.job, recorder.checks
    check_set_up(replacer, recorder)
    changed = changes(workspace.repository, job.baseline, job.candidate) if job.kind == "experiment" else []
    with recorder.stage("scope", "Checking that the changed files are used"):
        harness.check_programs(replacer, {change.path for change in changed})
        doubted = [c.path for c in changed if c.before and workspace.roles.is_in_doubt(c.path)]
        waived = "source_used" in workspace.config.waive
        found = source_use.uses(replacer, [c for c in changed if not waived or c.path in doubted], doubted)
        bypassed = harness.why_bypassed(replacer, doubted)
        if not waived:
            _check_tests(replacer, recorder)
    if message := bypassed or harness.why_unclear(workspace, found, doubted):
        return discard("unclear_file", message, "harness")
    checks.end("harness", "passed")
    if not waived and (message := source_use.why_unused(found, claims_gain=claims_gain and bool(changed))):
        return discard("unused_source", message, "source_used")
    checks.end("source_used", "passed")
    return None


def _check_tests(replacer: Replacer, recorder: JobRecorder) -> None:
    if replacer.workspace.config.test and not source_use.check_tests(replacer):
        recorder.checks.end("tests", "waived", "By a `test` that passes even with all of `scope` broken.")
