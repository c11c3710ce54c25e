import pytest

from tests.app.onboarding.ecosystems.commands import run

# The compiler is a script that makes a program, and that counts how often it is called.
FILES = {"bench.c": "", "cc.sh": 'echo >>compiled; echo "echo ran \\$*" >"$2"; chmod +x "$2"'}
MAKEFILES = {
    "makes the program": "bench: bench.c\n\t$(CC) -o $@ $^\n",
    "makes it under another name": "OUT = speed\nbench: bench.c\n\t@$(CC) -o $(OUT) $<\n\t@echo done\n",
    "needs the program": ".PHONY: speed\nspeed:\n\t$(CC) -o speed\nbench: speed\n\t./speed\n",
    "needs a variable": "OUT = speed\n$(OUT): bench.c\n\t$(CC) -o $@\nbench: $(OUT)\n\t./$(OUT)\n",
    "compiles and runs": "bench: bench.c # timing\n\t$(CC) -o speed \\\n\t  $<\n\t./speed\n",
    "in one line": "OUT = speed\nbench:\n\t$(CC) -o $(OUT) && ./$(OUT)\n",
}


@pytest.mark.parametrize("case", MAKEFILES)
def test_the_program_is_made_by_the_build_and_only_run_by_the_benchmark(toolings_of, tree, case):
    (target,) = toolings_of(FILES | {"Makefile": f"CC = sh cc.sh\n{MAKEFILES[case]}"})["make"].targets
    assert "ran" not in run(target.build, tree)
    (tree / "compiled").unlink()
    assert run(target.entry["run"], tree) == "ran\n"
    assert not (tree / "compiled").exists()


def test_a_rule_that_only_groups_others_is_timed_whole(toolings_of):
    (target,) = toolings_of({"Makefile": "bench: one two\n\t@echo done\n"})["make"].targets
    assert (target.build, target.entry["run"]) == (None, "make -s bench")


def test_tests_that_a_rule_only_compiles_are_run(toolings_of, tree):
    tooling = toolings_of(FILES | {"Makefile": "CC = sh cc.sh\ntest:\n\t@$(CC) -o $@\n"})["make"]
    assert run(tooling.test, tree) == "ran\n"
