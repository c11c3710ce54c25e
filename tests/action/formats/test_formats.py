import json
import math
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_action.config import Benchmark, Format
from autoresearch_action.formats import (
    MAX_BYTES,
    DirectionUnclear,
    FormatError,
    Reading,
    read_results,
    seconds_per_unit,
    without_results,
)

SAMPLES = Path(__file__).parents[4] / "shared" / "formats"


def read(format, *outputs, **keys):
    data = [each if isinstance(each, str) else json.dumps(each) for each in outputs]
    benchmark = Benchmark(name="b", run="x", format=format, **keys)
    return read_results(benchmark, [text.encode() for text in data])


def dotnet(job="DefaultJob", mean=2000):
    return {"FullName": "N.T.M", "DisplayInfo": f"T.M: {job}", "Statistics": mean and {"Mean": mean}}


def jmh(mode, score, unit):
    return {"benchmark": "a.B", "mode": mode, "primaryMetric": {"score": score, "scoreUnit": unit}}


def google(**keys):
    return {"name": "BM", "real_time": 2, "time_unit": "us", **keys}


def vitest(**keys):
    return {"files": [{"groups": [{"fullName": "a.js > g", "benchmarks": [{"name": "f", **keys}]}]}]}


def vitest_test(status):
    tests = [{"fullName": "t", "status": status}]
    return {"testResults": [{"name": "/x/a.js", "status": "passed", "assertionResults": tests}]}


ONLY_MEAN = {"run_type": "aggregate", "aggregate_name": "mean", "run_name": "BM"}
GOOD = {
    "number": ("warming up\n2e-6\n\n", "b"),
    "metric": ("noise\nMETRIC time_µs=0.000002\n", "time_µs"),
    "go": ("pkg: a\nBenchmarkF-8 \t 10\t 2000 ns/op\nPASS\n", "BenchmarkF"),
    "criterion": ("f\n  time: [900 ns 2.0 µs 1 ms]\n change:\n  time: [-1% +0% +1%] (p = 0.7)\n", "f"),
    "benchmarkdotnet": (json.dumps({"Benchmarks": [dotnet()]}), "N.T.M"),
    "jmh": (json.dumps([jmh("avgt", 2, "us/op")]), "a.B [avgt]"),
    "google-benchmark": (json.dumps({"benchmarks": [google(count=math.nan)]}), "BM"),
    "vitest": (json.dumps(vitest(mean=0.002)), "a.js > g > f"),
}


@pytest.mark.parametrize("format", get_args(Format))
def test_each_format_clean_and_as_a_terminal_on_windows_gives_it(format):
    text, name = GOOD[format]
    [reading] = read(format, text)
    assert (reading.name, reading.value, reading.scored) == (name, pytest.approx(2e-6), True)
    assert read(format, "\ufeff\x1b[1;32m" + text.replace("\n", "\x1b[0m\r\n")) == [reading]
    with pytest.raises(FormatError, match="result was found in standard output"):
        read(format, "\n")
    with pytest.raises(FormatError, match="reported twice"):
        read(format, text, text)


@pytest.mark.parametrize(
    ("format", "output", "expected"),
    [
        ("number", "1,5", "not a number"),
        ("number", "1_5", "not a number"),
        ("number", "nan", "not a finite number"),
        ("metric", "METRIC a=1e999", "not a finite number"),
        ("metric", "METRIC a=9\nMETRIC a=1", "reported twice"),
        ("metric", "METRIC a b c", "not of the form"),
        ("go", "BenchmarkA 1 5 ns/op\n--- FAIL: BenchmarkB\n", "reports a failure"),
        ("go", "BenchmarkA 1 -5 ns/op", "negative time"),
        ("metric", "METRIC a=1\n.METRIC b=12 ms", "`b` is `12 ms`"),
        ("metric", "METRIC a=1\nMETRIC b=1,5", "`b` is `1,5`"),
        ("metric", "METRIC a=1\nMETRIC b", "`METRIC b` is not of the form"),
        ("metric", "METRIC a=1\nok METRIC parse time=2", "not of the form"),
        ("metric", 'METRIC a=1\n.METRIC {"b": 2}', "not of the form"),
        ("metric", "METRIC a=1\nMETRIC_b=2", "not of the form"),
        ("metric", "METRIC a=1\ndone metric b=2", "not of the form"),
        ("metric", "METRIC a=1\nmetric b=2ms", "not of the form"),
        ("go", "BenchmarkA 1 5 ns/op\nBenchmarkB-8 \tlog\nPASS\n", "`BenchmarkB-8` failed"),
        ("go", "BenchmarkB-8 \tlog\nBenchmarkA 1 5 ns/op\n", "`BenchmarkB-8` failed"),
        ("go", "BenchmarkA\nBenchmarkAB\nBenchmarkAB 1 5 ns/op\n", "`BenchmarkA` failed"),
        ("go", "BenchmarkA 1 5 ns/op\n  10\t 7 ns/op\n", "follows no name"),
        ("go", "BenchmarkA 1 5 ns/op\n    --- SKIP: BenchmarkB/x\n", "`BenchmarkB/x` was skipped"),
        ("criterion", "Benchmarking g: Warming up for 1 s\n", "`g` failed"),
        ("criterion", "f time: [1 s 1 s 1 s]\ng time: [1 s log\n", "mixed with other output"),
        ("criterion", "f time: [1 s 1 s 1 s]\ntest g ... bench: 5 ns/iter (+/- 1)", "would not be scored"),
        ("vitest", {"files": [{"filepath": "/x/a.js", "groups": []}]}, "`a.js` was skipped"),
        ("vitest", vitest_test("skipped"), "`a.js > t` was skipped"),
        ("google-benchmark", {"benchmarks": [google(**ONLY_MEAN)]}, "no median"),
        ("criterion", "thread 'main' panicked at a.rs", "panicked"),
        ("benchmarkdotnet", {"Benchmarks": [dotnet(mean=None)]}, "`N.T.M` failed"),
        ("jmh", [jmh("avgt", "NaN", "s/op")], "not a finite number"),
        ("jmh", {"benchmarks": []}, "not a report of jmh"),
        ("google-benchmark", {"benchmarks": [google(error_occurred=True, real_time=0)]}, "`BM` failed"),
        ("google-benchmark", {"benchmarks": [google(), google()]}, "reported twice"),
        ("vitest", vitest(), "failed"),
        ("vitest", "> npm run bench\n{}", "name that in `file`"),
        pytest.param("vitest", "[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_doubtful_result_is_refused(format, output, expected):
    with pytest.raises(FormatError, match=expected):
        read(format, output)


def test_too_much_or_no_output_is_refused():
    with pytest.raises(FormatError, match="over 32 MB"):
        read("number", " " * MAX_BYTES + "1")
    with pytest.raises(FormatError, match="no file that matches `out`"):
        read("number", file="out")


def test_metric_and_direction_choose_what_is_scored():
    text = "METRIC a=1\nMETRIC b=-2"
    expected = [Reading("a", 1, scored=False), Reading("b", -2, direction="higher")]
    assert read("metric", text, metric="b", direction="higher") == expected
    with pytest.raises(FormatError, match=r"`c` was not reported\. These were: `a`, `b`"):
        read("metric", text, metric="c")


def test_go_repetitions_and_other_units():
    text = "".join(f"BenchmarkF-2 1 {n} ns/op 5 MB/s 0 allocs/op\n" for n in (1, 90, 2))
    time, speed, _ = read("go", text)
    assert (time.value, time.samples, speed.direction, speed.scored) == (2e-9, 3, "higher", False)
    assert [each.scored for each in read("go", text, metric="allocs/op")] == [False, False, True]


@pytest.mark.parametrize("names", [["F"], ["F/n-8"], ["F/n-1", "F/n-8"], ["F", "F-8"], ["F-1-8", "F-2-8"]])
def test_go_names_do_not_depend_on_the_cores(names):
    pinned, free = ("".join(f"Benchmark{n}{cores} 1 1 ns/op\n" for n in names) for cores in ("", "-8"))
    assert read("go", pinned) == read("go", free)
    assert len(read("go", free)) == len(names)


def test_names_that_a_tool_repeats_are_told_apart():
    jobs = {"Benchmarks": [dotnet("Job-QWERTY(Runtime=8)"), dotnet("Short")]}
    assert [each.name for each in read("benchmarkdotnet", jobs)] == [
        "N.T.M [Job(Runtime=8)]",
        "N.T.M [Short]",
    ]
    cut = "long...\n  time: [1 s 1 s 1 s]\n" * 2
    assert [each.name for each in read("criterion", cut)] == ["long...", "long... #2"]


def test_jmh_throughput_is_per_second():
    assert read("jmh", [jmh("thrpt", 2, "ops/ms")]) == [Reading("a.B [thrpt]", 2000, "ops/s", "higher")]


def sample(name):
    if not SAMPLES.is_dir():
        pytest.skip("the tools' sample files are not beside the repository")
    return read(name.partition("/")[0], (SAMPLES / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("file", "count", "name", "value"),
    [
        ("go/two_packages_same_names.txt", 16, "csrf.BenchmarkAppendMsgitem", 0.3733e-9),
        ("go/odd_names.txt", 18, 'run-[]string{".xml"}', 247.6e-9),
        ("go/count10_throughput.txt", 72, "poly=IEEE/size=15/align=0", 46.55e-9),
        ("go/unit_metadata.txt", 2, "BenchmarkNonExact text-bytes", 101),
        ("criterion/mixed_units_and_change.txt", 5, "benchmark: name with spaces", 20.93e-9),
        ("criterion/wrapped_names.txt", 4, "Adapter::Magic (JSON)", 3463.2e-9),
        ("criterion/throughput_truncated_names.txt", 11, "limbo/Prepare statement: 'SELECT 1'", 2068.8e-9),
        ("benchmarkdotnet/memory.json", 4, "AllocEmptyList B/op", 368),
        ("benchmarkdotnet/v0_9_no_fullname.json", 2, "IntroJsonExport.Sleep10", 0.010362283),
        ("jmh/throughput_six.json", 6, "sameKey [thrpt, computeType=Guava]", 29945718.6),
        ("google-benchmark/plain.json", 2, "fib_10", 214.9898e-9),
        ("google-benchmark/bigo_and_units.json", 14, "BM_NotBadTimeUnit", 0.4),
        ("vitest/two_files.json", 4, "fib.bench.ts > fibonacci > fib(10)", 0.001),
        ("vitest/generated_v5_json_reporter.json", 3, "sorting > small > sort", 3.030274e-6),
    ],
)
def test_the_tools_own_output(file, count, name, value):
    readings = sample(file)
    assert len(readings) == count
    assert [each.value for each in readings if each.name.endswith(name)] == [pytest.approx(value, 1e-6, 0)]


@pytest.mark.parametrize(
    "file", ["benchmarkdotnet/one_failed.json", "google-benchmark/generated_aggregates_nan_error.json"]
)
def test_the_tools_own_failures(file):
    with pytest.raises(FormatError, match="failed"):
        sample(file)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_printed_number_is_read_exactly(value):
    assert read("number", repr(value))[0].value == read("metric", f"METRIC a={value}")[0].value == value


@settings(deadline=None, max_examples=400)
@given(st.sampled_from(sorted(GOOD)), st.integers(0, 120), st.integers(0, 6), st.binary(max_size=6))
def test_damaged_output_gives_finite_readings_or_a_refusal(format, start, length, noise):
    data = GOOD[format][0].encode()
    try:
        readings = read_results(
            Benchmark(run="x", format=format), [data[:start] + noise + data[start + length :]]
        )
    except FormatError as error:
        assert str(error).encode()  # noqa: PT017
    else:
        assert readings
        assert all(math.isfinite(each.value) and each.name.encode() for each in readings)


@settings(deadline=None)
@given(st.sampled_from(sorted(GOOD)), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_line_ends_and_a_byte_order_mark_change_nothing(format, newline, mark):
    text = GOOD[format][0]
    assert read(format, mark + text.replace("\n", newline)) == read(format, text)


@settings(deadline=None)
@given(st.dictionaries(st.from_regex(r"[\w.-]{1,9}", fullmatch=True), st.integers(), min_size=1), st.text())
def test_metrics_are_read_back_from_among_logging(values, logging):
    log = "# " + " ".join(logging.split())
    text = "".join(f"{log}\nMETRIC {name}={value}\n" for name, value in values.items())
    assert {each.name: each.value for each in read("metric", text)} == pytest.approx(values)


@pytest.mark.parametrize("format", ["metric", "go", "criterion"])
def test_lines_are_limited(format):
    text = GOOD[format][0].strip() + "\n"
    full = "\r\n" * (200_000 - text.count("\n")) + text
    assert read(format, full) == read(format, text)
    with pytest.raises(FormatError, match="over 200,000 lines"):
        read(format, "\n" + full)


def test_the_result_lines_of_go_are_limited():
    with pytest.raises(FormatError, match="over 4 MB"):
        read("go", "BenchmarkA" + "-1" * 2_000_000 + " 1 1 ns/op")


def values(format, text, **keys):
    return {each.name: each.value for each in read(format, text, **keys)}


@pytest.mark.parametrize(
    "line",
    [
        ".METRIC b=2",
        "doneMETRIC b=2",
        "test_x PASSEDMETRIC b = 2",
        "12:00:01 INFO METRIC b=2",
        "[METRIC] b=2",
        "METRIC: b=2",
        "METRIC b: 2",
        "METRIC b 2",
        "METRICS b=2",
        "metric b=2",
        "[info] Metric: b: 2",
    ],
)
def test_other_spellings_of_a_metric_are_read(line):
    assert values("metric", f"METRIC a=1\n{line}\n") == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "line", ["METRIC a=1 b=2", "METRIC a=1, b=2", "METRIC a=1 METRIC b=2", "METRIC a=1METRIC b=2"]
)
def test_several_metrics_on_a_line(line):
    assert values("metric", line) == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "line",
    [
        "Computing the metric for 3 folds",
        "Metric collection took 3 seconds",
        "metric: accuracy",
        "the metric is 5",
        "best metric so far: 0.5",
        "metrics: loss=0.5",
        "Collecting METRIC values for 3 runs",
        "SYMMETRIC n=5",
        "geometric mean=2",
        "export METRIC_PORT=90",
        'echo "METRIC a=$(wc -c < app)"',
    ],
)
def test_prose_about_metrics_is_left_alone(line):
    assert values("metric", f"{line}\nMETRIC a=1") == {"a": 1}


def test_what_is_not_scored_need_not_be_a_number():
    text = "METRIC a=1\nMETRIC b=nan\nMETRIC c=all good\nMETRIC d=x e=2"
    assert values("metric", text, metric="a") == {"a": 1, "e": 2}
    assert values("go", "BenchmarkA 1 1 ns/op NaN x/op +Inf MB/s") == {"BenchmarkA": 1e-9}
    with pytest.raises(FormatError, match="`b` is `nan`"):
        read("metric", text, metric="b")


@pytest.mark.parametrize(
    "text",
    [
        "BenchmarkA/x-8 \t2024/01/01 loading\nmore\n     100\t  1 ns/op\n",
        "BenchmarkA/x-8 \t42 items loaded\nBenchmarkA/x n=100\nagain12345678\t  1 ns/op\n",
        "BenchmarkA/x-8 \tread 10 of 5 files\nlog     100\t  1 ns/op\n",
        "Benchmarking now\nlogBenchmarkA/x-8 \t 100\t 1 ns/op\n--- BENCH: BenchmarkA/x-8\n",
        "BenchmarkA\nBenchmarkA/x\n    a_test.go:9: log\nBenchmarkA/x-8 \t 100\t 1 ns/op\n",
    ],
)
def test_a_go_result_is_read_around_logging(text):
    assert values("go", text) == {"BenchmarkA/x": 1e-9}


def test_one_empty_report_among_several_is_refused():
    with pytest.raises(FormatError, match="has no result"):
        read("jmh", GOOD["jmh"][0], [], file="*.json")


@pytest.mark.parametrize(
    ("format", "text", "step"),
    [
        ("number", "0.04", 0.01),
        ("number", "3.5e-3", 1e-4),
        ("number", "12", 0),
        ("metric", "METRIC bytes=12", 0),
        ("metric", "METRIC parseMs=12", 1),
        ("metric", "METRIC errors_per_sec=12", 1),
        ("go", "BenchmarkA 1 12 ns/op", 1e-9),
        ("criterion", "f time: [1.1 ms 1.25 ms 2 ms]", 1e-5),
        ("vitest", GOOD["vitest"][0], 0),
    ],
)
def test_the_step_is_the_last_printed_digit(format, text, step):
    assert read(format, text)[0].step == pytest.approx(step, abs=0)


def test_units_of_time_in_names():
    names = {"parse_ms": 1e-3, "parseMs": 1e-3, "time (ms)": 1e-3, "p99us": 1e-6, "ns/op": 1e-9, "elapsed": 1}
    names |= dict.fromkeys(["ops_per_sec", "req/s", "tokens_s", "items", "min_size"])
    assert {name: seconds_per_unit(name) for name in names} == names


def test_output_without_its_results():
    metric, number = (Benchmark(run="x", format=format) for format in ("metric", "number"))
    assert without_results(metric, b"sum \xff\nMETRIC a=1\r\n..METRIC b=2\n\nend") == b"sum \xff\n..\n\nend"
    assert without_results(number, b"sum 6\n0.5\n\n") == b"sum 6\n"


HIGHER = (
    "accuracy val_acc top1Acc F1 roc_auc score throughput throughput_mb_s ops/sec opsPerSec req/s tok_s "
    "QPS fps cache_hits hit_rate speedup time_saved_ms coverage meanReward mAP "
    "recall_at_5ms MBps items_per_second"
)
LOWER = "error_rate loss val_loss cache_misses parse_ms score_time_ms ms_per_op accuracy_loss hash_map size n"


@pytest.mark.parametrize("name", HIGHER.split())
def test_a_name_that_sounds_higher_is_better_needs_a_direction(name):
    with pytest.raises(DirectionUnclear, match=f"`{name}`.*`direction: higher` or `direction: lower`"):
        read("metric", f"METRIC {name}=1")
    assert read("metric", f"METRIC {name}=1", direction="lower")[0].direction == "lower"
    assert len(read("metric", f"METRIC {name}=1\nMETRIC a=1", metric="a")) == 2


def test_other_names_need_no_direction():
    readings = read("metric", "".join(f"METRIC {name}=1\n" for name in LOWER.split()))
    assert [each.direction for each in readings] == ["lower"] * len(LOWER.split())


def test_a_number_is_known_by_its_name_or_else_its_command():
    for keys in ({"name": "Test accuracy", "run": "x"}, {"name": "model", "run": "sh bench/accuracy.sh -s"}):
        with pytest.raises(DirectionUnclear):
            read_results(Benchmark(format="number", **keys), [b"1"])
    for keys in ({"name": "size", "run": "wc -c < score.c"}, {"run": "du -s src"}):
        assert read_results(Benchmark(format="number", **keys), [b"1"])[0].step == 0


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_one_direction_cannot_serve_opposite_metrics(direction):
    with pytest.raises(DirectionUnclear, match="repeat the entry"):
        read("metric", "METRIC accuracy=1\nMETRIC latency_ms=1", direction=direction)
    with pytest.raises(DirectionUnclear):
        read("jmh", [jmh("thrpt", 2, "ops/s"), jmh("avgt", 2, "s/op")], direction=direction)


def test_go_rates_are_better_higher_and_its_other_units_may_need_a_direction():
    text = "BenchmarkScore 1 5 ns/op 9 ops/sec 3 hits/op 1 allocs/op"
    assert [each.direction for each in read("go", text, metric="ops/sec") if each.scored] == ["higher"]
    assert [each.direction for each in read("go", text, metric="allocs/op") if each.scored] == ["lower"]
    assert read("go", f"Unit hits/op better=higher\n{text}", metric="hits/op")[2].direction == "higher"
    with pytest.raises(DirectionUnclear, match="hits/op"):
        read("go", text, metric="hits/op")
