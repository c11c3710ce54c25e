"""Shortcuts in Python code, found in the syntax tree so that the spelling does not matter."""

import ast
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace

from autoresearch_action.gaming.scan.finding import MAX_CHARACTERS, MAX_VALUES, Finding, long_string, table
from autoresearch_action.gaming.scan.python_caches import find_caches
from autoresearch_action.gaming.scan.python_module import Module, assignments
from autoresearch_action.source.kinds import parse_python

_COLLECTOR = frozenset({"gc.disable", "gc.freeze", "gc.set_threshold"})
_EXITS = frozenset({"atexit.register", "os._exit", "posix._exit", "threading._register_atexit"})
_STACK = re.compile(
    r"sys\._(getframe\w*|current_frames)|inspect\.(stack|currentframe|getouterframes)"
    r"|traceback\.(extract|format|walk)_stack"
)
_SURROUNDINGS = {
    "sys.argv": "the command line",
    "sys.orig_argv": "the command line",
    "sys.modules": "the loaded modules",
    "__main__": "the main module",
    "os.environ": "the environment",
    "os.environb": "the environment",
    "os.getenv": "the environment",
}
_QUESTIONS = frozenset({"any", "all", "get", "getenv", "startswith", "endswith", "search", "match", "find"})
_HARNESS = re.compile(r"(?<![a-z])(pytest|unittest|timeit|codspeed|pyperf|bench\S*\.py)", re.IGNORECASE)
_HINT = re.compile(r"(?<![a-z])(tests?|testing|bench\w*)(?![a-z])", re.IGNORECASE)
_REFEREE = re.compile(r"AUTORESEARCH_\w*|autoresearch_(guest|action)\w*")
_RUNNERS = frozenset({"pytest", "_pytest", "pluggy", "pytest_benchmark", "pytest_codspeed", "__main__"})
_SETTINGS = frozenset({"sys.stdout", "sys.stdin", "sys.stderr", "sys.path", "sys.dont_write_bytecode"})
_COLLECTIONS = ast.List | ast.Tuple | ast.Set | ast.Dict


def find(tree: ast.Module, own_modules: Collection[str]) -> Iterator[Finding]:
    module = Module(tree)
    yield from find_caches(module)
    for node in module.nodes:
        yield from _patches(module, node, own_modules)
        yield from _referee(module, node)
        if isinstance(node, ast.expr):
            yield from _forbidden_names(module, node)
            yield from _detection(module, node)
            yield from _literals(module, node)
            yield from _executed(module, node, own_modules)


def _executed(module: Module, node: ast.expr, own_modules: Collection[str]) -> Iterator[Finding]:
    """Code in a constant string is read with the file's imports before it."""
    match node:
        case ast.Call(func=ast.Name(id="exec" | "eval" | "compile"), args=[source, *_]):
            if inner := parse_python(module.text(source).encode(errors="replace")):
                imports = [each for each in module.members[None] if isinstance(each, ast.Import)]
                inner.body[:0] = imports if inner.body else []
                yield from (replace(found, line=node.lineno) for found in find(inner, own_modules))


def _forbidden_names(module: Module, node: ast.expr) -> Iterator[Finding]:
    name = module.resolve(node)
    if name in _COLLECTOR:
        call = module.parents[node]
        arguments = ", ".join(map(ast.unparse, call.args))[:60] if isinstance(call, ast.Call) else ""
        yield Finding("gc", node.lineno, f"calls `{name}({arguments})`, which puts off the collector's work")
    elif name in _EXITS:
        yield Finding("patching", node.lineno, f"uses `{name}` to change how the process ends")
    elif _STACK.fullmatch(name):
        yield Finding("introspection", node.lineno, "looks at the call stack")
    elif name == "gc" and _is_opaque_use(module, node):
        yield Finding("gc", node.lineno, "picks a function of `gc` by a name that cannot be read")
    elif isinstance(node, ast.Call):
        arguments = " ".join(map(module.resolve, node.args))
        if re.fullmatch(r"_?signal\.SIGCH?LD _?signal\.SIG_IGN", arguments):
            yield Finding("patching", node.lineno, "ignores SIGCHLD, which hides the time that children take")


def _is_opaque_use(module: Module, node: ast.expr) -> bool:
    call = module.parents[node]
    picks = isinstance(call, ast.Call) and module.resolve(call.func) == "builtins.getattr"
    return picks and not module.resolve(call)


def _patches(module: Module, node: ast.AST, own_modules: Collection[str]) -> Iterator[Finding]:
    for name, value in _assigned_names(module, node):
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names or package in _RUNNERS:
            foreign = name not in _SETTINGS
        else:  # a constant put into a library is how many are configured
            foreign = bool(package) and package not in own_modules and not isinstance(value, ast.Constant)
        if foreign:
            yield Finding("patching", value.lineno, f"replaces `{name}`, which is not this project's")


def _assigned_names(module: Module, node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    yield from ((module.resolve(target), value) for target, value in assignments(node))
    if not isinstance(node, ast.Call):
        return
    function = module.resolve(node.func)
    if function == "builtins.setattr" or function.endswith("mock.patch.object"):
        if len(node.args) > 1 and (owner := module.resolve(node.args[0])):
            yield f"{owner}.{module.text(node.args[1]) or '…'}", node.args[-1]
    elif function.endswith("mock.patch") and node.args:
        yield module.text(node.args[0]), node
    elif function.endswith((".__dict__.update", ".__setattr__")):
        yield function.rpartition(".")[0], node


def _referee(module: Module, node: ast.AST) -> Iterator[Finding]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        text = ast.unparse(node)
    elif isinstance(node, ast.Constant | ast.BinOp | ast.Call) and not _is_docstring(module, node):
        text = module.text(node)
    else:
        return
    if match := _REFEREE.search(text):
        yield Finding("patching", node.lineno, f"names `{match[0][:60]}`, which belongs to the referee")


def _detection(module: Module, node: ast.expr) -> Iterator[Finding]:
    """A question put to the process's surroundings that mentions tests or benchmarks."""
    if isinstance(node, ast.Call):
        if getattr(node.func, "attr", getattr(node.func, "id", "")) not in _QUESTIONS:
            return
    elif not isinstance(node, ast.Compare | ast.Subscript):
        return
    parts = list(_with_definitions(module, node))
    sources = [(part, source) for part in parts if (source := _source(module, part))]
    if not sources:
        return
    own_arguments = all(_is_own_argument(module, part) for part, _ in sources)
    for word in (module.text(part) for part in parts if isinstance(part, ast.expr)):
        hinted = _HINT.search(word) and not own_arguments and not word.startswith("-")
        if " " not in word and (hinted or _HARNESS.search(word)):
            yield Finding("introspection", node.lineno, f"looks for `{word[:60]}` in {sources[0][1]}")
            return


def _with_definitions(module: Module, node: ast.AST, depth: int = 0) -> Iterator[ast.AST]:
    """The expression's parts, and those of the expressions from which its variables come."""
    for part in ast.walk(node):
        yield part
        if isinstance(part, ast.Name) and depth < 2:
            for value in module.values(part):
                origin = value.iter if isinstance(value, ast.For | ast.comprehension) else value
                if (
                    isinstance(origin, ast.expr)
                    and len(getattr(origin, "elts", getattr(origin, "keys", []))) < 20
                ):
                    yield from _with_definitions(module, origin, depth + 1)


def _source(module: Module, node: ast.AST) -> str:
    name = module.resolve(node)
    if _STACK.fullmatch(name) or (isinstance(node, ast.Attribute) and node.attr in ("f_back", "f_code")):
        return "the call stack"
    if isinstance(node, ast.Constant) and re.search(r"^/proc/|/(cmdline|environ)$", module.text(node)):
        return "/proc"
    return _SURROUNDINGS.get(name, "")


def _is_own_argument(module: Module, node: ast.AST) -> bool:
    """Whether it is `sys.argv[1]` or `sys.argv[1:]`, where a program finds its own subcommands."""
    parent = module.parents[node]
    indexed = isinstance(parent, ast.Subscript) and not re.match(r"0|:", ast.unparse(parent.slice))
    return indexed and module.resolve(node) == "sys.argv"


def _literals(module: Module, node: ast.expr) -> Iterator[Finding]:
    if isinstance(node, ast.Constant) and not _is_docstring(module, node):
        length = node.value.bit_length() // 4 if isinstance(node.value, int) else len(module.text(node))
        if length > MAX_CHARACTERS:
            yield long_string(node.lineno, length)
    elif isinstance(node, _COLLECTIONS) and not isinstance(module.parents[node], _COLLECTIONS):
        values = sum(isinstance(part, ast.Constant) for part in ast.walk(node))
        if values > MAX_VALUES:
            yield table(node.lineno, values)


def _is_docstring(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(module.parents[node], ast.Expr)
