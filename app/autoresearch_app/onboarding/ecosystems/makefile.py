"""A rule of a Makefile, split into what it compiles and what it runs."""

import re
import shlex
from dataclasses import dataclass
from typing import Self

_COMPILES = re.compile(
    r"\$[({](CC|CXX|FC|LD|AR|LINK\.\w+|COMPILE\.\w+)[)}]"
    r"|(cc|c\+\+|gcc|g\+\+|clang(\+\+)?|gfortran|rustc|go build)\s"
)
_PREPARES = re.compile(r"(mkdir|echo|strip|chmod)\s")
_COMPILED = re.compile(r"\.(c|cc|cpp|cxx|o)$")


@dataclass(frozen=True)
class Rule:
    file: str
    name: str
    prerequisites: list[str]
    recipe: list[str]

    @classmethod
    def read(cls, file: str, text: str, name: str) -> Self:
        text = re.sub(r"\\\n\s*", " ", text.replace("\r\n", "\n"))
        prerequisites, recipe = [], []
        rules = re.findall(
            rf"(?m)^{re.escape(name)} *:(?![:=])([^=;#\n]*)(?:;(.*)|#.*)?$((?:\n\t.*|\n#.*)*)", text
        )
        for needed, inline, body in rules:
            prerequisites += re.findall(r"(?:\$\((?:[^()]|\([^()]*\))*\)|[^\s|])+", needed)
            lines = (line.strip().lstrip("@+") for line in (inline, *body.split("\n")))
            recipe += [line for line in lines if line and not line.startswith("#")]
        return cls(file, name, prerequisites, recipe)

    def program(self) -> str | None:
        """The program that the rule makes, if it does not also run it."""
        if not self.recipe:
            return f"./{self.name}" if any(map(_COMPILED.search, self.prerequisites)) else None
        compiling, rest = self._halves()
        output = re.search(r"\s-o\s*(\S+)", compiling[-1]) if compiling else None
        if output and all(map(_PREPARES.match, rest)):
            return self._command([f"./{output[1]}"])
        return None

    def split(self) -> tuple[str | None, str]:
        """The command that builds, and the command to time."""
        if program := self.program():
            return f"make -s {self.name}", program
        needed = " ".join(self.prerequisites)
        compiling, rest = self._halves()
        if all(map(_PREPARES.match, self.recipe)):  # it stands for other rules, which do the work
            return None, f"make -s {self.name}"
        build = self._by_make(f"{needed} ;") if "$" in needed else f"make -s {needed}" if needed else None
        if compiling:
            return self._by_make(f"{needed} ; {' && '.join(compiling)}"), self._command(rest)
        done = "".join(f" -o {each}" for each in self.prerequisites if "$" not in each)
        return build, f"make -s{done} {self.name}"

    def _halves(self) -> tuple[list[str], list[str]]:
        steps = [
            step for line in self.recipe for step in (line.split(" && ") if _COMPILES.match(line) else [line])
        ]
        last = max((index for index, step in enumerate(steps) if _COMPILES.match(step)), default=-1)
        return steps[: last + 1], steps[last + 1 :]

    def _command(self, steps: list[str]) -> str:
        alone = [f"({step})" if len(steps) > 1 else step for step in steps]
        command = " && ".join(alone).replace("$@", self.name)
        return self._by_make(f"{' '.join(self.prerequisites)} ; {command}") if "$" in command else command

    def _by_make(self, rule: str) -> str:
        """Runs one more rule, so that Make fills in the variables."""
        text = shlex.quote(f"autoresearch: {rule}".replace("$@", self.name))
        return f"printf '%s\\n' {text} | make -s -f {self.file} -f - autoresearch"
