"""The project's package manager, which `setup` installs at the pinned version."""

import re
from dataclasses import dataclass, field

from autoresearch_app.onboarding.project import Project

TOOLS = "$HOME/.js-tools"  # the sandbox's home, which keeps what `setup` puts there
LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
NPM_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
# Without a pin: how each lock file gives its format, and the version that writes it. The last is the default.
WRITERS = {
    "pnpm": {
        r"^lockfileVersion: '?5\.[0-3]": "6",
        r"^lockfileVersion: '?5": "7",
        r"^lockfileVersion: '?6": "8",
        "": "10",
    },
    "yarn": {r"^__metadata:\s+version: [4-6]\b": "3", r"^__metadata:": "4", "": "1"},
    "bun": {"": "1"},
}


@dataclass(frozen=True)
class Manager:
    program: str
    setup: str
    activate: str = ""  # puts it on the PATH, for scripts call it too
    env: dict[str, str] = field(default_factory=dict)


def install_tool(package: str) -> str:
    return f'npm install --global --prefix "{TOOLS}" {package}'


def find_manager(project: Project, pin: object) -> Manager:
    """`pin` is package.json's `packageManager`."""
    lock = project.first(*LOCKS)
    if pinned := re.match(r"(npm|pnpm|yarn|bun)@\^?(\d[\w.-]*)", str(pin)):
        program, version = pinned.groups()
    elif lock:
        program, text = LOCKS[lock], project.text(lock)
        version = next(each for mark, each in WRITERS[program].items() if re.search(mark, text, re.MULTILINE))
    else:
        return Manager("npm", _npm_install(project))
    locked = any(project.first(name) for name, owner in LOCKS.items() if owner == program)
    package, install, env = program, f"{program} install" + " --frozen-lockfile" * locked, {}
    if program == "npm":
        install = _npm_install(project)
    elif program == "yarn" and not version.startswith("1"):
        package, env = "@yarnpkg/cli-dist", {"YARN_NODE_LINKER": "node-modules"}  # so that plain Node.js runs
        install = (
            'YARN_NPM_REGISTRY_SERVER="$(npm config get registry)" yarn install' + " --immutable" * locked
        )
    activate = f'export PATH="{TOOLS}/bin:$PATH" && '
    return Manager(program, f"{install_tool(f'{package}@{version}')} && {activate}{install}", activate, env)


def _npm_install(project: Project) -> str:
    return "npm ci" if project.first(*NPM_LOCKS) else "npm install"
