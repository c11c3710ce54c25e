"""autor3search with its defaults, on the same commits. Its set-up is off the clock."""

import subprocess
import sys

from autoresearch_action.config.loading import load_config
from tests.bench import contests, process, report

VERSION = "0.4.5"
HOME = report.ROOT / f".tools/autor3search-{VERSION}"
COMMAND = HOME / "bin/autor3search-python"


def measure(make_contest, folder, options, answers):
    contest = make_contest(folder)
    repo, env = contest.repo, process.environment(AUTOR3SEARCH_PYTHON_STATE_HOME=folder / "state")
    _install(env)
    start = _prepare(repo, env)

    def judge(case, tag):
        """A KEEP moves the peer's baseline, so every commit gets a run of its own."""
        repo.git("checkout", "-q", "-B", "main", start)
        (repo.path / "results.tsv").unlink(missing_ok=True)
        _run([COMMAND, "baseline", "-tag", tag], repo.path, env)
        repo.commit(case.files(), case.name)
        answer = process.ask([COMMAND, "eval", "--json"], repo.path, env)
        report.progress(f"autor3search, {case.name}: {answer}")
        assert answer.verdict["status"] in ("KEEP", "DISCARD"), answer.verdict
        return answer

    rows = []
    for index, case in enumerate(contest.cases):
        runs = answers["peer", case.name] = [judge(case, f"c{index}r{n}") for n in range(options.peer_runs)]
        scores = ", ".join(f"{answer.verdict['score']:.3f}" for answer in runs)
        rows.append([case.name, f"{contests.median_seconds(runs):.1f}", contests.outcomes(runs), scores])
    report.say(f"autor3search {VERSION} with its defaults. Whole process, median of {options.peer_runs}.")
    report.table(["commit", "seconds", "verdicts", "scores"], rows)
    contests.compare(contest, answers)


def _install(env):
    if not COMMAND.exists():
        _run([sys.executable, "-m", "venv", HOME], report.ROOT, env)
        _run([HOME / "bin/pip", "install", f"autor3search=={VERSION}"], report.ROOT, env)


def _prepare(repo, env):
    """The environment that our `setup` makes, and the peer's own config. Returns the commit to start from."""
    _run(["sh", "-c", load_config(repo.path, repo.head).setup], repo.path, env)
    _run([COMMAND, "init"], repo.path, env)
    # The peer measures its baseline in a git worktree, which lacks `.venv` and what the install generates.
    config = repo.path / ".autor3search/config.toml"
    config.write_text(config.read_text().replace('python = ".venv/', f'python = "{repo.path}/.venv/'))
    for generated in repo.path.glob("src/*/_version.py"):
        repo.git("add", "--force", str(generated))
    return repo.commit({}, "Set up autor3search")


def _run(command, folder, env):
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stdout[-1000:]}{done.stderr[-1000:]}"
