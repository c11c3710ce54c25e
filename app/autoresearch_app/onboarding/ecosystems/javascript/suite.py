"""The tests, run so that they leave a JUnit report, and without the linters that `npm test` may run too."""

import re
from dataclasses import dataclass

from autoresearch_app.onboarding.ecosystems.javascript.managers import TOOLS, install_tool
from autoresearch_app.onboarding.ecosystems.javascript.package import BIN, Package

TEST_FILES = ("*.test.*", "*.spec.*", "test/", "tests/", "__tests__/", "test.*")
# By runner: its command. `{}` stands for the script's own arguments.
RUNNERS = {
    "vitest": f"{BIN}vitest run {{}} --no-cache --coverage.enabled=false --reporter=default --reporter=junit "
    "--outputFile=REPORT",
    "jest": f"JEST_JUNIT_OUTPUT_FILE=REPORT {BIN}jest {{}} --no-cache --coverage=false --reporters=default "
    f'--reporters="{TOOLS}/lib/node_modules/jest-junit"',
    "mocha": f"{BIN}mocha {{}} --reporter xunit --reporter-options output=REPORT",
    "node": "node --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit "
    "--test-reporter-destination=REPORT {}",
}
JEST_REPORTER = "jest-junit@16.0.0"
RUNNER = re.compile(
    r"(?:cross-env )?(?P<env>(?:\w+=(?:\"[^\"]*\"|'[^']*'|\S*) +)*)(?:(?:c8|nyc)\b.*? )??(?:npx |pnpm exec )?"
    r"(?:(?:\./)?node_modules/\.bin/)?"
    r"(?:(?P<name>vitest|jest|_?mocha)(?: run| watch| dev)?|node(?=.* --test(?: |$)))"
    r"(?P<rest> [^|;<>]*)?"
)
# The runner's own options for reports and coverage, and those that would keep it from ending.
REPLACED = re.compile(
    r" (?:(?:--(?:test-)?reporters?(?:-\w+)?|--outputFile\S*?|-R)[ =]\S+"
    r"|--(?:coverage\S*|experimental-test-coverage|test-coverage\S*|watch\S*|run|no-cache)(?= |$))"
)
READS_ONLY = re.compile(
    r"(?:npx )?(?:eslint|prettier|(?:semi|ts-)?standard|xo|biome|oxlint|oxfmt|jshint|dprint|knip|publint"
    r"|attw|tsd|tstyche|size-limit|tsc .*--noEmit|(?:c8|nyc) (?:report|check-coverage))(?:\s|$)"
)


@dataclass(frozen=True)
class Suite:
    command: str | None = None
    junit: str | None = None
    setup: str | None = None
    builds: bool = False  # its script builds first, which `build` now does


def find_suite(package: Package) -> Suite:
    steps = [step for step in package.steps("test") if not READS_ONLY.match(step)]
    builds = any(map(package.is_build, steps))
    steps = [step for step in steps if not package.is_build(step)]
    if not any(map(RUNNER.fullmatch, steps)):
        # A script of the project's, or of a preset's, that starts the runner in its turn.
        known = [name for name in RUNNERS if name in package.dependencies and name != "node"]
        if known[:1] in (["vitest"], ["jest"]) and package.project.files(*TEST_FILES):
            steps = [f"{known[0]} --passWithNoTests"]  # as presets do, for files that hold only cases
        elif steps and "lint" in package.scripts.get("posttest", ""):  # `npm test` would run that too
            return Suite(package.command(steps), builds=builds)
        else:
            return Suite(package.task("test") if "test" in package.scripts else None)
    if any(step.startswith("cd ") for step in steps):
        return Suite(package.task("test"))
    several = sum(bool(RUNNER.fullmatch(step)) for step in steps) > 1
    command = package.command(
        [
            _reporting(step, f"junit-{index}.xml" if several else "junit.xml")
            for index, step in enumerate(steps)
        ]
    )
    setup = install_tool(JEST_REPORTER) if "jest-junit" in command else None
    return Suite(command, "junit-*.xml" if several else "junit.xml", setup, builds)


def _reporting(step: str, report: str) -> str:
    found = RUNNER.fullmatch(step)
    if not found:
        return step
    command = RUNNERS[(found["name"] or "node").lstrip("_")].replace("REPORT", report)
    return found["env"] + command.replace(" {}", REPLACED.sub("", found["rest"] or "").rstrip())
