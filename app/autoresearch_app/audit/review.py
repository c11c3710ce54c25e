"""When an audit is due, and what comes of it."""

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.audit.advice import Advice
from autoresearch_app.audit.claim import check_claim
from autoresearch_app.audit.findings import Period, findings
from autoresearch_app.rules.answers import halt
from autoresearch_app.run.entries import Event
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Allowance, Audit
from autoresearch_app.run.state import Cause, Phase, RunState
from autoresearch_app.run.step import Step

_REMEDY = "Nothing was reverted. Read the kept commits. Then a maintainer can `resume` or `rebaseline`."


def is_due(state: RunState) -> bool:
    last = state.audit.after if state.audit else state.tally.earlier
    return 0 < state.policy.audit_every <= state.tally.experiments - last


def wants_fresh(state: RunState) -> bool:
    """A measurement that ended in ERROR before the newest experiment is worth another try."""
    fresh = state.fresh
    failed = fresh is not None and fresh.status is Status.ERROR and fresh.after < state.tally.experiments
    return state.unmeasured or failed


def is_ready(state: RunState) -> bool:
    """Whether the run waits for nothing but the audit's conclusion."""
    idle = state.phase is Phase.RUNNING and state.calibrated and state.active_job is None
    return idle and is_due(state) and not wants_fresh(state)


def conclude(step: Step, period: Period, advice: Advice) -> Step:
    state, reply = step.state, advice.reply
    claim = check_claim(state, state.audit.allowance if state.audit else Allowance())
    suspicions = reply.suspicions if reply else ()
    doubts = tuple(f"Experiment {it.experiment}: {it.evidence}" for it in suspicions)
    cause = None
    if claim.contradicted:
        cause = Cause(reason=Reason.CLAIM_CONTRADICTED, message=f"{claim.finding} {_REMEDY}")
    elif suspicions and suspicions[0].pause:
        message = f"A model suspects gaming, which nothing has verified. {doubts[0]}\n\n{_REMEDY}"
        cause = Cause(reason=Reason.MODEL_SUSPECTS_GAMING, message=message)
    audit = Audit(
        after=state.tally.experiments,
        findings=(claim.finding, *advice.notes, *findings(state, period)),
        model_findings=doubts,
        directions=reply.directions if reply else (),
        paused=cause is not None,
        allowance=claim.allowance,
    )
    step = step.set(audit=audit).record(Event(kind="audited", audit=audit))
    return halt(step, Phase.PAUSED, cause) if cause else step


def with_pause(verdict: Verdict, state: RunState) -> Verdict:
    """A local `submit` returns after the pause, so its verdict can spare the agent another commit."""
    audit = state.audit
    audited = audit and audit.paused and audit.after == verdict.experiment
    unsteady = (
        state.cause
        and state.cause.reason == Reason.UNSTEADY_JUDGE
        and state.tally.experiments == verdict.experiment
    )
    if not (state.cause and (audited or unsteady)):
        return verdict
    warning = f"The run is {state.phase}. {state.cause.message}"
    return verdict.but(stop_requested=True, warnings=[*verdict.warnings, warning])
