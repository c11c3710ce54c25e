"""Real runners on a suite with a failing test and a file that does not load."""

import pytest

from tests.action.jobs import Project, outcome

CASES = """
const {{ N }} = require("./src/code.js");
{imports}
describe("code", () => {{
  it("needs a service", () => {{ throw new Error("no connection"); }});
  it("has a value", () => {{ require("assert").strictEqual(N + 1, 4243); }});
  it("does more", () => {{}});
}});
"""
JS = {"a.test.js": CASES.format(imports=""), "package.json": "{}", "src/code.js": "exports.N = 4242;"}
UNLOADABLE = JS | {"b.test.js": 'require("not-installed");'}
NODE = UNLOADABLE | {"a.test.js": CASES.format(imports='const { describe, it } = require("node:test");')}
GO = {
    "go.mod": "module example.invalid/m\n",
    "src/code.go": "package src\n\nconst N = 4242\n",
    "src/code_test.go": """
        package src
        import "testing"
        func TestService(t *testing.T) { t.Fatal("no connection") }
        func TestValue(t *testing.T) { if N+1 != 4243 { t.Errorf("got %d, want 4243", N+1) } }
        func TestMore(t *testing.T) {}
    """,
    "other/other_test.go": "package other\n\nvar x = undefined\n",
}
RUNNERS = {
    "node-tap": ("node --test --test-reporter=tap", None, NODE),
    "node-junit": ("node --test --test-reporter=junit --test-reporter-destination=out", "out", NODE),
    "jest": ("jest -i --json --outputFile=out", "out", UNLOADABLE),
    "vitest-junit": ("vitest run --globals --reporter=junit --outputFile=out", "out", UNLOADABLE),
    "vitest-json": ("vitest run --globals --reporter=json --outputFile=out", "out", UNLOADABLE),
    "mocha-junit": ("mocha a.test.js --reporter xunit --reporter-option output=out", "out", JS),
    "mocha-json": ("mocha a.test.js --reporter json --reporter-option output=out", "out", JS),
    "go": ("go test -v ./...", None, GO),
}
PACKAGES = {"jest": "jest@29.7.0", "vitest": "vitest@3.2.4 vite@6.4.1", "mocha": "mocha@10.8.2"}


@pytest.mark.slow
@pytest.mark.needs_node
@pytest.mark.needs_go
@pytest.mark.parametrize("runner", RUNNERS)
def test_the_other_tests_must_still_pass(tmp_path, runner):
    test, junit, files = RUNNERS[runner]
    config, program = {"test": test, "junit": junit, "waive": ["source_used"]}, test.split()[0]
    if program in PACKAGES:
        config |= {"setup": f"npm install --no-save --no-audit {PACKAGES[program]}", "test": f"npx {test}"}
    if runner == "go":
        config |= {"setup": "go test ./src || true", "env": {"CGO_ENABLED": "0"}}
    project = Project(tmp_path, files, **config)
    honest = project.judge({"src/size": "50"})
    assert outcome(honest) == "KEEP improved", honest.message + honest.log
    assert "service" in honest.warnings[0].lower()

    source = next(path for path in files if path.startswith("src/code."))
    wrong = project.judge({"src/size": "50", source: files[source].replace("4242", "7776")})
    assert outcome(wrong) == "FAIL tests_failed"
    assert "value" in wrong.message.lower()
    assert "7777" in wrong.log
    assert "4243" in wrong.log
    assert "no connection" not in wrong.log
