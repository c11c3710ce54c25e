import pytest

from autoresearch_app.workflows.events import EVENTS, RunPull
from autoresearch_app.workflows.exposure import exposures
from autoresearch_app.workflows.skipping import with_skip_conditions
from tests.app.workflows.test_exposure import CHECKOUT, PULL, folder, workflow

SKIP = "!startsWith(github.head_ref, 'autoresearch/')"


def cured(text):
    files = with_skip_conditions(PULL, {"ci.yml": text.encode()})
    assert not exposures(PULL, files)
    assert with_skip_conditions(PULL, files) == files
    return files["ci.yml"].decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a == 1 # why", "a == 1 && SKIP # why"),
        ("a || b", "(a || b) && SKIP"),
        ("${{ always() }}", "${{ always() && SKIP }}"),
        ('"!a"', '"!a && SKIP"'),
        ("'!a'", "'!a && " + SKIP.replace("'", "''") + "'"),
        ("&when a", "&when a && SKIP"),
        ("| # why\n      a ||\n      b\n", "| # why\n      (a ||\n      b) && SKIP\n"),
        (">-\n      ${{\n        a\n      }}", ">-\n      ${{\n        a && SKIP\n      }}"),
    ],
)
def test_a_condition_keeps_its_style(before, after):
    assert cured(workflow("pull_request", before)) == workflow("pull_request", after.replace("SKIP", SKIP))


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_jobs_that_need_it_gain_a_line(mark, ending):
    text = """\
"on": pull_request # é 🚀
jobs:
   deploy:
      needs: test
   test: &test # first
+
      # where
      runs-on: x
   again: *test
""".replace("\n", ending)
    line = f"      if: ${{{{ {SKIP} }}}}"
    assert cured(mark + text.replace(f"+{ending}", "")) == mark + text.replace("+", line)


@pytest.mark.parametrize("job", ["{runs-on: x}", "{if: a, runs-on: x}"])
def test_a_job_on_one_line(job):
    assert cured(f"on: pull_request\njobs:\n  test: {job}\n").count(SKIP) == 1


def test_every_event_is_cured_and_other_branches_still_run():
    files = folder(
        a=workflow("push"), b=workflow(f"[{', '.join(EVENTS)}]", steps=f"{CHECKOUT}, {{uses: a/b@c}}")
    )
    assert exposures(PULL, files)[1].events == EVENTS
    assert not exposures(PULL, with_skip_conditions(PULL, files))
    for branch in ("feature", "autoresearch-final/fast/1234567/1-set"):
        other = RunPull("main", branch, "perf: use a set")
        assert exposures(other, with_skip_conditions(PULL, files)) == exposures(PULL, files)


@pytest.mark.parametrize(
    "text",
    ["on: [", workflow("push", "${{ a }} && b"), workflow("push", "&when a", steps="{if: *when}")],
)
def test_what_cannot_be_edited_without_another_change_is_left(text):
    assert with_skip_conditions(PULL, folder(ci=text)) == folder(ci=text)
