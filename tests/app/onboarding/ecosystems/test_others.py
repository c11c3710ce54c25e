"""CMake, Ruby, Go and .NET."""

import pytest

from autoresearch_app.onboarding.tooling import Kind
from tests.app.onboarding.ecosystems.commands import run

GOOGLE = "#include <benchmark/benchmark.h>\nBENCHMARK(count);"
IPS = "require 'benchmark/ips'\nrequire 'json'\nrequire 'words'\nBenchmark.ips { }"


def benchmarks(tooling):
    return {target.name: target for target in tooling.targets if target.kind is Kind.BENCHMARK}


@pytest.mark.parametrize(
    ("lists", "program"),
    [
        ("add_executable(timing\n  count.cc)", "timing"),
        ('add_executable(timing "")\ntarget_sources(timing PRIVATE "count.cc")', "timing"),
        ("add_executable(${PROJECT_NAME}_speed ${CMAKE_CURRENT_SOURCE_DIR}/count.cc)", "words_speed"),
        ("foreach(name count)\nadd_executable(${name} ${name}.cc)\nendforeach()", "count"),
    ],
)
def test_cmake_finds_the_program_of_a_benchmark(toolings_of, lists, program):
    files = {"CMakeLists.txt": "project(words CXX)", "speed/CMakeLists.txt": lists, "speed/count.cc": GOOGLE}
    tooling = toolings_of(files)["CMake"]
    assert [*benchmarks(tooling)] == [f"cmake:{program}"]
    assert "/speed/count.cc" in tooling.frozen
    assert tooling.test is None


def test_cmake_switches_on_tests_and_benchmarks_alone(toolings_of):
    names = ("W_BUILD_TESTS", "W_BENCHMARKS", "W_DOCS", "W_DISABLE_TESTS", "W_CUDA_TESTS")
    lists = "".join(f'option({name} "" OFF)\n' for name in names) + "add_test(NAME a COMMAND a)"
    tooling = toolings_of({"CMakeLists.txt": lists})["CMake"]
    assert "Release -DW_BUILD_TESTS=ON -DW_BENCHMARKS=ON && " in tooling.setup
    assert tooling.test.endswith("--output-junit junit.xml")
    assert tooling.junit == "build/release/junit.xml"


def test_what_only_serves_an_extension_or_a_website_is_no_tooling(toolings_of):
    backend = "[build-system]\nrequires = ['scikit-build-core']"
    assert [*toolings_of({"pyproject.toml": backend, "a.py": "", "CMakeLists.txt": "", "Gemfile": ""})] == [
        "Python"
    ]


def test_ruby_leaves_out_rivals_and_linters(toolings_of):
    files = {
        "Gemfile": "gem 'benchmark-ips'\ngroup :lint do\nend",
        "lib/words.rb": "",
        "spec/words_spec.rb": "",
        "perf/own.rb": IPS,
        "perf/all.rb": f"require 'first'\nrequire 'second'\n{IPS}",
    }
    tooling = toolings_of(files)["Ruby"]
    assert [*benchmarks(tooling)] == ["ruby:perf/own.rb"]
    assert "without lint" in tooling.setup
    assert tooling.test == "bundle exec rspec"


def test_ruby_loads_the_gem_before_a_bundle_that_lacks_it(toolings_of):
    (target,) = benchmarks(toolings_of({"Gemfile": "", "lib/words.rb": "", "a.rb": IPS})["Ruby"]).values()
    assert "-rbenchmark/ips -rbundler/setup" in target.entry["run"]
    assert target.setup.endswith("benchmark-ips")


@pytest.mark.parametrize(
    ("module", "offered"),
    [
        ("require example.com/words v0.0.0\nreplace example.com/words => ../", True),
        ("require (\n\texample.com/rival v1.0.0\n)\nreplace example.com/words v0.0.0 => ../", False),
        ("require example.com/words v1.2.0", False),
    ],
)
def test_go_offers_a_separate_module_only_if_it_times_this_tree_alone(toolings_of, module, offered):
    files = {"go.mod": "module example.com/words", "x/go.mod": module, "x/y/a_test.go": "func BenchmarkA("}
    found = benchmarks(toolings_of(files)["Go"])
    assert [target.setup for target in found.values()] == ["go -C x mod download"] * offered


DOTNET = {
    "b/b.csproj": '<TargetFrameworks>net48;net10.0;net8.0</TargetFrameworks> Include="BenchmarkDotNet"',
    "b/Program.cs": "BenchmarkRunner.Run<Words>(args: args);",
    "t/t.csproj": "Microsoft.NET.Test.Sdk",
}


def test_dotnet_names_a_framework_and_a_test_project_and_adds_no_second_job(toolings_of):
    more = {"global.json": '{"test": {"runner": "Microsoft.Testing.Platform"}}', "b/Words.cs": "[SimpleJob]"}
    tooling = toolings_of(DOTNET | more)[".NET"]
    (target,) = benchmarks(tooling).values()
    assert " -f net10.0 -- " in target.entry["run"]
    assert "--job" not in target.entry["run"]
    assert target.setup is None
    assert tooling.test.startswith("dotnet test --project t/t.csproj")


def test_dotnet_says_so_until_the_program_passes_its_options_on(toolings_of, tree):
    (target,) = benchmarks(
        toolings_of(DOTNET | {"b/Program.cs": "BenchmarkRunner.Run<Words>();"})[".NET"]
    ).values()
    with pytest.raises(AssertionError, match=r"b/Program\.cs ignores options"):
        run(target.setup, tree)
    (tree / "b/Program.cs").write_text(DOTNET["b/Program.cs"])
    run(target.setup, tree)
