"""Running `generate` on both sides."""

from collections.abc import Callable

from autoresearch_action import file_use
from autoresearch_action.file_use.replacement import Noticer, Replacer
from autoresearch_action.judging.brief import TEXT_BYTES, legible
from autoresearch_action.measure.driver import RoundPlan, Sides
from autoresearch_action.recording.recorder import JobRecorder
from autoresearch_action.source.diff import net_code
from autoresearch_action.verdict import Brief, Outputs, Status, Verdict, invalid_config
from autoresearch_action.workspace.launch import Launch
from autoresearch_action.workspace.sides import Side, Workspace

FURTHER_SEEDS = 16  # enough for the sign test on a gain, with a few ties


def unscored(
    workspace: Workspace,
    sides: Sides,
    brief: Brief,
    recorder: JobRecorder,
    replacer_for: Callable[[dict[str, Noticer]], Replacer],
) -> Verdict:
    """Outputs that differ come back as an ERROR, so that whoever cannot score them keeps nothing."""
    job, generator = recorder.job, _Generator(workspace)
    outputs = [generator.output(side) for side in sides]
    if not outputs[0]:
        raise invalid_config("`generate` prints nothing, and the judge reads its standard output only.")
    net = net_code(workspace.repository, job.baseline, job.candidate)
    identical = job.kind != "calibration" and outputs[0] == outputs[1]
    further = [] if identical or job.kind == "calibration" else _further(generator, sides, outputs)
    recorder.checks.end(
        "same_work", "passed", "The output varies, so a gain must hold on others." * bool(further)
    )
    verdict = Verdict(
        status=Status.ERROR,
        reason="unscored",
        message="Both outputs are ready. A job has no model, so the App or the command line scores them.",
        outputs=Outputs(brief=brief, base=outputs[0], candidate=outputs[1], further=further),
    )
    if job.kind != "calibration":
        verdict = verdict.model_copy(update={"net_lines": net.lines, "net_tokens": net.tokens})

    def notices(side: Side, which: int) -> bool:
        """Another output proves something only where the sound files repeat theirs."""
        return generator.output(side) != outputs[which] == generator.output(sides[which])

    replacer = replacer_for({"command `generate`": notices})
    if identical:
        if job.experiment is None:
            file_use.check_set_up(replacer, recorder)
        message = "`generate` prints the same on both sides, so the judge was not asked."
        ending = {"reason": "identical_output", "message": message, "score": 1.0, "interval": (1.0, 1.0)}
    elif objection := file_use.check_commit(replacer, recorder, claims_gain=True):
        recorder.checks.end(objection.check, "failed")
        ending = {"reason": objection.reason, "message": objection.message}
    else:
        return verdict
    return verdict.model_copy(update={"status": Status.DISCARD, "outputs": None, **ending})


class _Generator:
    """Gives every side the same seed. The baseline goes first, and sets how long the others may take."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.plan = RoundPlan.fresh()
        self.usual: float | None = None

    def output(self, side: Side, plan: RoundPlan | None = None) -> str:
        launcher, judge = self.workspace.launcher, self.workspace.config.judge
        assert judge
        with (
            side.state.borrowed() as draft,
            Launch(
                launcher, draft, judge.generate, env=(plan or self.plan).env, under_test=side.under_test
            ) as launch,
        ):
            usage = launch.run(self.workspace.time_limit(self.usual if side.under_test else None))
            side.check_exit(launch, usage, "`generate`", "benchmark_failed")
            printed = launch.stdout()
        self.usual = self.usual or usage.wall
        start = printed[: 8 * TEXT_BYTES]  # room for what `legible` removes
        text = legible(start.decode(errors="replace")).rstrip()
        if len(printed) > len(start) or len(text.encode()) > TEXT_BYTES:
            what = (
                f"`generate` prints over {TEXT_BYTES // 1024} KB, which is more than the judge can be shown"
            )
            raise (
                side.fault("benchmark_failed", what)
                if side.under_test
                else invalid_config(f"{what}. Print less.")
            )
        return text


def _further(generator: _Generator, sides: Sides, first: list[str]) -> list[tuple[str, str]]:
    """One pair of outputs may be a lucky one. If a second is the same, there is nothing more to draw."""
    pairs: list[tuple[str, str]] = []
    while len(pairs) < FURTHER_SEEDS and pairs != [tuple(first)]:
        plan = RoundPlan.fresh()
        pairs.append((generator.output(sides[0], plan), generator.output(sides[1], plan)))
    return pairs if len(pairs) > 1 else []
