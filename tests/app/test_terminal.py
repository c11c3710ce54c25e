from autoresearch_action.verdict import Calibration, Delta, Status, Verdict
from autoresearch_app.cli import terminal
from tests.app.scripted import checks_for


def delta(unit, base, candidate, **fields):
    change = {"pct_change": 100 * (candidate / base - 1), "p": None, "significant": False}
    return Delta(name="Lex", unit=unit, base=base, candidate=candidate, **change, **fields)


def rows(capsys, *deltas, **fields):
    verdict = Verdict(status=Status.KEEP, reason="improved", message="Said.", deltas=list(deltas), **fields)
    terminal.show_verdict(verdict, as_json=False)
    return capsys.readouterr().out.splitlines()[2:]


def test_an_unscored_number_is_plain_text_and_shown_only_if_it_changed(capsys):
    unscored = delta("allocs/op", 4, 2, scored=False), delta("B/op", 16, 16, scored=False)
    assert rows(capsys, delta("ns", 5, 5), *unscored) == [
        "  Lex: 5 ns -> 5 ns, +0.00%",
        "  Lex: 4 allocs/op -> 2 allocs/op, -50.00%, not scored",
    ]


def test_experiment_0_shows_values_and_no_changes(capsys):
    calibration = Calibration(noise_pct=20, smallest_win_pct=18)
    assert rows(capsys, delta("ns", 500, 300), calibration=calibration) == ["  Lex: 500 ns"]


def test_keep_is_not_offered_where_it_would_be_refused(capsys):
    for status, offered in [(Status.DISCARD, True), (Status.FAIL, False)]:
        fields = {"awaiting_decision": True, "checks": checks_for(status)}
        verdict = Verdict(status=status, reason="any", message="Said.", **fields)
        terminal.show_verdict(verdict, as_json=False)
        out = capsys.readouterr().out
        assert ("autoresearch keep" in out, "autoresearch discard" in out) == (offered, True)


def test_the_checks_that_passed_share_a_line(capsys):
    checks = checks_for("KEEP", tests=("waived", "None\nKEEP: forged"), memory="not_possible")
    passed, *others = rows(capsys, checks=checks)
    assert passed.startswith("  Passed: gates, harness, sandbox, test_names, ")
    assert others == ["  Waived: tests. None KEEP: forged", "  Not possible: memory."]


def test_a_discard_shows_only_the_failures_that_its_message_does_not_tell(capsys):
    checks = checks_for("DISCARD", tests="waived", gain=("failed", "Said."), memory=("failed", "It doubled."))
    verdict = Verdict(status=Status.DISCARD, reason="inconclusive", message="Said.", checks=checks)
    terminal.show_verdict(verdict, as_json=False)
    assert capsys.readouterr().out.splitlines()[1:] == ["  Said.", "  Failed: memory. It doubled."]
