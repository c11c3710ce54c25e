"""The Python packages whose absence a log shows.

An import's name may belong to a stranger on the index. So only well-known packages are offered, and those
that the project itself lists somewhere.
"""

import re
from collections.abc import Iterator

from autoresearch_app.onboarding.project import Project

LISTS = (
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "*requirements*.txt",
    "requirements/",
    "*.lock",
)
MODULE = re.compile(r"No module named '?(\w+)(?:'|$)", re.MULTILINE)
SAME_NAME = """attrs click freezegun hypothesis jinja2 lxml matplotlib mock numpy packaging pandas pretend
    psutil pyperf pytest pytz requests scipy setuptools six tabulate tomli tqdm typing_extensions"""
BY_MODULE = {name: name.replace("_", "-") for name in SAME_NAME.split()} | {
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "sklearn": "scikit-learn",
    "xdist": "pytest-xdist",
    "yaml": "pyyaml",
}
# Each of pytest's plugins, with the options, settings, markers and fixtures that give it away.
PLUGINS = {
    "pytest-asyncio": r"--asyncio-mode|asyncio\w*|event_loop",
    "pytest-benchmark": r"--benchmark-[\w-]+|benchmark",
    "pytest-codspeed": r"--codspeed|codspeed_benchmark",
    "pytest-cov": r"--(?:no-)?cov(?:-[\w-]+)?",
    "pytest-mock": r"mocker",
    "pytest-regressions": r"(?:data|file|num)_regression",
    "pytest-rerunfailures": r"--reruns",
    "pytest-subtests": r"subtests",
    "pytest-timeout": r"--timeout|timeout",
    "pytest-xdist": r"-n\w*|--numprocesses|--dist",
}
_UNKNOWN = re.compile(
    r"unrecognized arguments: (.*)|fixture '(\w+)' not found|Unknown config option: (\w+)"
    r"|'(\w+)' not found in `markers`|Unknown pytest\.mark\.(\w+)"
)


def missing_packages(project: Project, log: str) -> list[str]:
    return sorted({*_plugins(log), *filter(None, (_provider(project, m) for m in {*MODULE.findall(log)}))})


def _plugins(log: str) -> Iterator[str]:
    words = {word.partition("=")[0] for found in _UNKNOWN.findall(log) for word in "".join(found).split()}
    for plugin, signs in PLUGINS.items():
        required = re.search(rf"Missing required plugins:.*{plugin}", log)
        if required or any(re.fullmatch(signs, word) for word in words):
            yield plugin


def _provider(project: Project, module: str) -> str | None:
    if project.files(f"/{module}.py", f"/{module}/__init__.py", f"/src/{module}.py", f"/src/{module}/"):
        return None
    name = module.lower().replace("_", "-")
    known = BY_MODULE.get(module) or (name if name in PLUGINS else None)
    spelling = re.escape(known) if known else rf"(?:python-|py)?{name.replace('-', '[-_.]')}(?:-py|-python)?"
    lists = re.sub(r"(?s)keywords\s*=\s*\[.*?\]", "", project.text(*project.files(*LISTS)))
    listed = re.search(
        rf"""(?im)(?:^[ \t]*|["'])({spelling})(?:\[[\w,-]*\])? *((?:[<>=~!]=|[<>]) *\d[\w.*,<>=!~]*)?"""
        r"""(?= *(?:$|["';#\r]))""",
        lists,
    )
    return listed[1] + (listed[2] or "").replace(" ", "") if listed else known
