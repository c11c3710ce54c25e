"""Ruby: Bundler, RSpec or Minitest, and each script that uses benchmark-ips as a target of its own."""

import re
import shlex

from autoresearch_app.onboarding.project import Project, literal
from autoresearch_app.onboarding.tooling import Kind, Target, Tooling, chain, timed

ASIDE = r"docs?|documentation|lint\w*|rubocop|style|release|tools|guard|debug\w*"
HELPERS = r"benchmark.*|bundler|rubygems|memory_profiler|stackprof|ruby-prof|terminal-table|faker|pry"
STANDARD = (
    "base64|bigdecimal|csv|date|digest|erb|etc|fileutils|forwardable|json|logger|objspace|open3|openssl"
    "|optparse|ostruct|pathname|pp|rbconfig|securerandom|set|socket|stringio|strscan|tempfile|time|timeout"
    "|tmpdir|uri|yaml|zlib"
)
# A script sets its own times, often half a minute a report. This shortens them and prints the results.
BRIEF = (
    "n = 0; Benchmark::IPS::Job.prepend(Module.new { define_method(:run) { @warmup, @time = 0.2, 0.5; "
    'super(); full_report.entries.each { |e| puts "METRIC #{n += 1}.#{e.label.to_s.scan(/\\w+/).join("_")}'
    '.per_sec=#{e.ips}" } } }); load($0 = ARGV.shift)'
)
LOAD_TESTS = """-Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].sort.each { |f| require "./#{f}" }'"""


def discover(project: Project) -> Tooling | None:
    if not project.files("/*.gemspec", "/lib/**/*.rb") and not (
        project.first("Gemfile") and project.files("*_spec.rb", "*_test.rb", "test_*.rb")
    ):
        return None
    bundled = bool(project.first("Gemfile", "gems.rb"))
    start = "bundle exec " if bundled else ""
    gemfile, rakefile = project.text("Gemfile", "gems.rb"), project.text("Rakefile")
    scripts = project.containing(r"\bBenchmark\.ips(_quick)?\b", "*.rb", "!/lib/**", "!/test/**", "!/spec/**")
    compiled = "ExtensionTask" in rakefile
    test = _test(project, start, rakefile)
    ours = project.text(*project.files("/lib/**/*.rb", "/test/**/*.rb", "/spec/**/*.rb"))
    return Tooling(
        name="Ruby",
        programs=["ruby", *["bundle"] * bundled],
        sources=["*.rb", *(["*.c", "*.h"] if compiled else [])],
        targets=[
            *(
                _benchmark(project, path, bundled)
                for path in scripts
                if not _times_rivals(project, path, ours)
            ),
            *([timed("ruby:test", Kind.TEST_TIME, test)] if test else []),
        ],
        frozen=["*_spec.rb", ".rspec", "extconf.rb", "/performance/", "/perf/", *map(literal, scripts)],
        setup=chain(_install(gemfile) if bundled else None, f"{start}rake compile" if compiled else None),
        build=f"{start}rake compile" if compiled else None,
        test=test,
    )


def _install(gemfile: str) -> str:
    groups = dict.fromkeys(re.findall(rf"\bgroup\b.*?:({ASIDE})\b", gemfile))
    without = f"bundle config set --local without {':'.join(groups)} && " if groups else ""
    install = "bundle config set --local path .bundle/gems && bundle install"
    return f"{without}{{ bundle check || {{ {install}; }}; }}"


def _test(project: Project, start: str, rakefile: str) -> str | None:
    commands = []
    if project.files("/test/**/*_test.rb", "/test/**/test_*.rb"):
        by_rake = re.search(r"TestTask\.(new|create)(?!\s*\(?\s*[:'\"](?!test\b))|\btask\W+test\b", rakefile)
        has_rake = not start or re.search(
            r"""["']rake["']""", project.text("Gemfile", *project.files("/*.gemspec"))
        )
        commands.append(f"{start}rake test" if by_rake and has_rake else f"{start}ruby {LOAD_TESTS}")
    if project.files("/spec/**/*_spec.rb"):
        commands.append(f"{start}rspec")
    return chain(*commands)


def _times_rivals(project: Project, path: str, ours: str) -> bool:
    """It loads several libraries that neither the product nor its tests do."""
    required = r"""\brequire[ (]+["']([\w-]+)"""
    own = {part.removesuffix(".rb") for file in project.files("*.rb") for part in file.split("/")}
    foreign = set(re.findall(required, project.text(path))) - set(re.findall(required, ours)) - own
    return sum(not re.fullmatch(f"{HELPERS}|{STANDARD}", name) for name in foreign) > 1


def _benchmark(project: Project, path: str, bundled: bool) -> Target:
    in_bundle = bundled and project.containing("benchmark-ips", "/Gemfile", "/gems.rb", "/*.gemspec")
    # Once Bundler is loaded, it hides every gem that the project does not name.
    libraries = ["-rbundler/setup"] * bundled
    libraries.insert(1 if in_bundle else 0, "-rbenchmark/ips")
    run = shlex.join(["ruby", "-Ilib", *libraries, "-e", BRIEF, path])
    setup = None if in_bundle else "gem install --conservative --user-install benchmark-ips"
    return Target(
        f"ruby:{path}", Kind.BENCHMARK, {"run": run, "format": "metric", "direction": "higher"}, setup
    )
