import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_action.config import CONFIG_PATH, Benchmark, Config, Judge, Limits
from autoresearch_action.config.loading import load_config, parse_config
from autoresearch_action.verdict import Halt
from tests.repos import Repo

DOCS = Path(__file__).parents[3] / "docs"
LEAST = "scope: src/**\nbenchmarks:\n  - run: sh bench.sh\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


def refusal(read, *args):
    with pytest.raises(Halt) as caught:
        read(*args)
    verdict = caught.value.verdict
    assert (verdict.status, verdict.reason) == ("ERROR", "invalid_config")
    assert verdict.message.startswith(CONFIG_PATH)
    return verdict.message


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("timeout: 1h30m", 5400),
        ("timeout: 90s", 90),
        ("timeout: 10 minutes", 600),
        ("budget: 45", 45),
        ("frozen: ./tests/", ["/tests/"]),
        ("frozen:", []),
        ("allow: gc", ["gc"]),
        ("min_effect_pct: 2.5%", 2.5),
        ("float_tolerance: 1e-6", 1e-6),
        ("env: {A: 3.10, B: 0, C: no, D: 010}", {"A": "3.10", "B": "0", "C": "no", "D": "010"}),
        ("maintainers: '@ada'", ["ada"]),
    ],
)
def test_values_as_people_write_them(line, value):
    config = parse_config((LEAST + line).encode())
    assert getattr(config, line.partition(":")[0]) == value
    assert Config.model_validate_json(config.model_dump_json()) == config


def test_entries_can_share_keys():
    config = parse_config(b"scope: a\nbenchmarks: [&go {run: a, format: go}, {<<: *go, run: b}]")
    assert [(each.run, each.format) for each in config.benchmarks] == [("a", "go"), ("b", "go")]


def test_a_file_saved_on_windows_reads_the_same():
    text = LEAST + "goal: Wörter zählen\nsetup: |\n  one\n  two\n"
    assert parse_config(text.replace("\n", "\r\n").encode("utf-8-sig")) == parse_config(text.encode())
    assert "Save it as UTF-8" in refusal(parse_config, text.encode("utf-16"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("frozn: tests", "`frozn`: unknown key. Did you mean `frozen`?"),
        ("    fromat: go", "`benchmarks[0].fromat`: unknown key. Did you mean `format`?"),
        ("format: go", "It belongs in an entry of `benchmarks`"),
        ("method: pared", "Did you mean `paired`?"),
        ("allow: [cache]", "`allow[0]`: found `cache`, but it must be one of `caching`"),
        ("timeout: soon", "`timeout`: `soon` is not a duration"),
        ("timeout: 0", "out of range"),
        ("min_effect_pct: 1,5", "found `1,5`, but it must be a number"),
        ("min_effect_pct: true", "must be a number"),
        ("max_regress_pct: nan", "`max_regress_pct`: found `nan`"),
        ("count: 3", "must be at least 4"),
        ("count: 12", "Add `method: classic`"),
        ("test: true", "must be text"),
        ("test: [a, b]", "Join commands with `&&`"),
        ("limits: {memory_mb: 4GB}", "`limits.memory_mb`: found `4GB`, but it must be a whole number"),
        ("env: {A-B: 1}", "`env.A-B`: this is not a variable's name"),
        ("mounts: data", "not an absolute path"),
        ("frozen: tests/**, bench/**", "looks like several patterns"),
        ("frozen: 'tests/*.{js,ts}'", "uses braces"),
        ("frozen: tests\\**", "has a backslash"),
        ("frozen: [*.py]", "YAML gives `*` a meaning"),
        ("frozen: [*_test]", "YAML gives `*` a meaning"),
        ("frozen: !tests/a", "YAML gives `!` a meaning"),
        ("\tfrozen: tests", "it has a tab"),
        ("goal:\xa0fast\ntest: a", "no-break space"),
        ("goal: faster: much", "contains `: ` in quotes"),
        ('goal: "open\n\n', "Close every quote"),
        ("scope: lib", "`scope`: it is already set on line 1"),
        ("    pytest: tests", "not both"),
        ("    exact: true", "`benchmarks[0].exact`: it is for a command that reports its own numbers"),
        ("  - name: empty", "`benchmarks[1]`: nothing to measure"),
        ("  - sh other.sh", "like `run: COMMAND`"),
        ("  - run: sh bench.sh", "two benchmarks are called `sh bench.sh`"),
        ("  - {run: a, format: go, file: ../x}", "outside the repository"),
        ("goal: " + "[" * 5000, "nested more than 20 levels"),
        ("goal: &a [*a]", "with aliases expanded"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_given_its_line_key_and_fix(line, expected):
    message = refusal(parse_config, (LEAST + line).encode())
    assert message.startswith(f"{CONFIG_PATH}, line 4")
    assert expected in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ("goal: a", "`scope`: it is missing"),
        ("#" * 200_000, "128 KB"),
        (BOMB, "20,000"),
        (f"```yaml\n{LEAST}```", "Markdown code block"),
    ],
    ids=["empty", "missing", "large", "aliases", "fenced"],
)
def test_a_file_that_is_wrong_as_a_whole(text, expected):
    assert expected in refusal(parse_config, text.encode())


def test_the_config_comes_from_the_commit(tmp_path):
    repo = Repo.create(tmp_path, {"a": ""})
    assert "Create and commit it" in refusal(load_config, tmp_path, repo.head)
    repo.write({CONFIG_PATH: LEAST})
    assert "in the working tree" in refusal(load_config, tmp_path, repo.head)
    anchor = repo.commit({})
    repo.commit({CONFIG_PATH: None, ".autoresearch/config.yml": LEAST})
    assert "config.yml: rename it" in refusal(load_config, tmp_path, repo.head)
    assert load_config(tmp_path, anchor).scope == ["src/**"]


KEYS = [*Config.model_fields, *Benchmark.model_fields, *Limits.model_fields, *Judge.model_fields]
PIECES = [
    *"[]{}:,-*&!|>'\"#?\n\t\\% 0é\0",
    ": ",
    "\n  ",
    "<<",
    "~",
    '"\\ud800"',
    '"\\UFFFFFFFF"',
    "a",
    "1e999",
]


@settings(deadline=None, max_examples=300)
@given(st.sampled_from(KEYS), st.sampled_from(["", "    "]), st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_text_gives_a_config_or_a_refusal(key, indent, pieces):
    try:
        result = parse_config(f"{LEAST}{indent}{key}: {''.join(pieces)}".encode())
    except Halt as halt:
        result = halt.verdict
    assert not re.search("pydantic|Input should", result.model_dump_json())


@settings(deadline=None)
@given(st.binary(max_size=6), st.integers(0, len(LEAST)))
def test_damaged_bytes_give_a_config_or_a_refusal(noise, at):
    data = LEAST.encode()
    try:
        assert parse_config(data[:at] + noise + data[at:]).benchmarks
    except Halt as halt:
        assert halt.verdict.message.startswith(CONFIG_PATH)  # noqa: PT017


@settings(deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])), st.booleans())
def test_any_goal_is_read_back_however_the_file_is_saved(goal, escaped):
    text = LEAST + yaml.safe_dump({"goal": goal}, allow_unicode=not escaped, default_style='"')
    assert parse_config(text.encode()).goal == goal
    assert parse_config(text.replace("\n", "\r\n").encode("utf-8-sig")).goal == goal


def test_aliases_cannot_multiply_a_long_text():
    for shared in ("/" + "x" * 50_000, "{? " + "x" * 50_000 + " : 1}"):
        text = f"{LEAST}goal: &a {shared}\nmounts: [{'*a, ' * 10}]"
        assert "500,000 characters" in refusal(parse_config, text.encode())


def test_every_key_is_in_the_schema_and_the_manual():
    schema = Config.model_json_schema()
    sections = [schema, *schema["$defs"].values()]
    described = [
        key for each in sections for key, facts in each["properties"].items() if facts["description"]
    ]
    assert sorted(described) == sorted(KEYS)
    manual = (DOCS / "config.md").read_text() + (DOCS / "judge.md").read_text()
    assert [key for key in KEYS if f"| `{key}` |" not in manual] == []


@pytest.mark.parametrize("page", ["config.md", "benchmarks.md"])
def test_the_manuals_examples_are_valid(page):
    examples = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert [parse_config(example.encode()) for example in examples]


def test_a_choice_may_be_written_in_any_case():
    text = """
        scope: src/**
        method: Classic
        decide: AGENT
        allow: GC
        waive: [Tests]
        benchmarks: [{run: ./Count, format: NUMBER, direction: Higher, schedule: Turns}]
    """
    config = parse_config(text.encode())
    [entry] = config.benchmarks
    assert (config.method, config.decide, config.allow, config.waive) == (
        "classic",
        "agent",
        ["gc"],
        ["tests"],
    )
    assert (entry.run, entry.format, entry.direction, entry.schedule) == (
        "./Count",
        "number",
        "higher",
        "turns",
    )
