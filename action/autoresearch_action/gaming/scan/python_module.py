"""A parsed Python file: its scopes, and what its names stand for."""

import ast
from collections import defaultdict
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_BUILTINS = frozenset({"__import__", "getattr", "setattr", "delattr", "vars", "globals"})
_STARRED = {
    "gc": ["disable", "freeze", "set_threshold"],
    "functools": ["cache", "lru_cache"],
    "os": ["_exit", "environ", "getenv"],
    "sys": ["argv", "modules"],
    "atexit": ["register"],
}


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.scopes: dict[ast.AST, Function | None] = {tree: None}
        self.members: dict[Function | None, list[ast.AST]] = defaultdict(list)
        self._values: dict[tuple[Function | None, str], list[ast.AST | str]] = defaultdict(list)
        self._globals: set[tuple[Function | None, str]] = set()
        self._nonlocals: set[tuple[Function | None, str]] = set()
        for node in self.nodes:
            self._place(node)
        for node in self.nodes:
            for name, value in _bindings(node, self.parents.get(node)):
                scope = self.parents[self.parents[node]] if isinstance(node, ast.arg) else self.scopes[node]
                assert scope is None or isinstance(scope, Function)
                if (scope, name) not in self._nonlocals:
                    self._values[None if (scope, name) in self._globals else scope, name].append(value)

    def _place(self, node: ast.AST) -> None:
        scope = self.scopes[node]
        self.members[scope].append(node)
        if isinstance(node, ast.Global | ast.Nonlocal):
            declared = self._globals if isinstance(node, ast.Global) else self._nonlocals
            declared.update((scope, name) for name in node.names)
        self.scopes.update(dict.fromkeys(ast.iter_child_nodes(node), scope))
        if isinstance(node, Function):  # its decorators and defaults are evaluated outside it
            self.scopes.update(dict.fromkeys(node.body if isinstance(node.body, list) else [node.body], node))

    def owner(self, name: ast.Name) -> Function | None:
        """The function whose variable this is, or None for a global."""
        scope = self.scopes[name]
        while scope and (scope, name.id) not in self._values:
            scope = None if (scope, name.id) in self._globals else self.scopes[scope]
        return scope

    def values(self, name: ast.Name) -> list[ast.AST | str]:
        """What the variable is bound to: expressions, definitions, parameters, or imported dotted names."""
        return self._values.get((self.owner(name), name.id), [])[:4]

    def resolve(self, node: ast.AST | str, depth: int = 0) -> str:
        """The imported dotted name that the expression stands for, however it is spelt, or ""."""
        if depth > 12 or isinstance(node, str):
            return node if isinstance(node, str) else ""
        match node:
            case ast.Name(id=name) if isinstance(node.ctx, ast.Load):
                if values := self.values(node):
                    return next(filter(None, (self.resolve(value, depth + 3) for value in values)), "")
                return "builtins" if name == "__builtins__" else f"builtins.{name}" * (name in _BUILTINS)
            case ast.Attribute(value=value, attr=attribute):
                return _member(self.resolve(value, depth + 1), attribute)
            case ast.Subscript(value=value, slice=key):
                return _item(self.resolve(value, depth + 1), self.text(key))
            case ast.Call(func=function, args=[first, *rest]):
                return self._result(self.resolve(function, depth + 1), first, rest, depth + 1)
        return ""

    def _result(self, function: str, first: ast.expr, rest: list[ast.expr], depth: int) -> str:
        if function in ("builtins.__import__", "importlib.import_module", "sys.modules.get"):
            return self.text(first)
        if function == "builtins.getattr" and rest:
            return _member(self.resolve(first, depth), self.text(rest[0]))
        return _member(self.resolve(first, depth), "__dict__") if function == "builtins.vars" else ""

    def text(self, node: ast.AST | str, depth: int = 0) -> str:
        """The string that a constant expression comes to, or ""."""
        if depth > 8:
            return ""
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Constant(value=bytes(data)):
                return data.decode("latin-1")
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return self.text(left, depth + 1) + self.text(right, depth + 1)
            case ast.Call(
                func=ast.Attribute(value=glue, attr="join"), args=[ast.List(parts) | ast.Tuple(parts)]
            ):
                return self.text(glue, depth + 1).join(self.text(part, depth + 4) for part in parts[:20])
            case ast.Name() if len(values := self.values(node)) == 1:
                return self.text(values[0], depth + 3)
        return ""

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node


def assignments(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target of an assignment with its value, with tuples paired off."""
    match node:
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                yield from _paired(target, value)
        case (
            ast.AnnAssign(target=single, value=ast.expr() as value)
            | ast.NamedExpr(target=single, value=value)
        ):
            yield single, value


def _paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    if not isinstance(target, ast.Tuple | ast.List):
        yield target, value
    elif isinstance(value, ast.Tuple | ast.List) and len(value.elts) == len(target.elts):
        yield from zip(target.elts, value.elts, strict=True)
    else:
        yield from ((part, value) for part in target.elts)


def _bindings(node: ast.AST, parent: ast.AST | None) -> Iterator[tuple[str, ast.AST | str]]:
    match node:
        case ast.alias(name=name, asname=alias) if isinstance(parent, ast.ImportFrom):
            package = "." * parent.level + (parent.module or "")
            for each in _STARRED.get(package, []) if name == "*" else [name]:
                yield alias or each, f"{package}.{each}"
        case ast.alias(name=name, asname=alias):
            yield (alias, name) if alias else (name.partition(".")[0],) * 2
        case ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, node
        case ast.For(target=target) | ast.comprehension(target=target) | ast.withitem(optional_vars=target):
            names = ast.walk(target) if target else ()
            yield from ((part.id, node) for part in names if isinstance(part, ast.Name))
        case _:
            yield from ((to.id, value) for to, value in assignments(node) if isinstance(to, ast.Name))


def _member(owner: str, attribute: str) -> str:
    return f"{owner}.{attribute}" if owner and attribute else ""


def _item(owner: str, key: str) -> str:
    if owner == "sys.modules":
        return key
    return _member(owner.removesuffix(".__dict__"), key) if owner.endswith(("__dict__", "builtins")) else ""
