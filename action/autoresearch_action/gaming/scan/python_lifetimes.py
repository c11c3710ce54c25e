"""Which things in a Python file are still there at the next call."""

import ast
import re
from collections import defaultdict

from autoresearch_action.gaming.scan.python_module import Function, Module, assignments

MEMOISER = re.compile(
    r"functools\.(lru_cache|cache|_lru_cache_wrapper)|_functools\._lru_cache_wrapper|async_lru\.alru_cache"
    r"|cachetools\.(cached|cachedmethod|func\.\w+_cache)|joblib\.Memory|[\w.]*\.memoi[sz]ed?"
)


class Lifetimes:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._references: dict[str, list[ast.Name]] = defaultdict(list)
        self._on_instances: set[str] = set()
        for node in module.nodes:
            match node:
                case ast.Name(id=name, ctx=ast.Load()):
                    self._references[name].append(node)
                case ast.Attribute(value=ast.Name(id="self"), attr=attribute, ctx=ast.Store()):
                    self._on_instances.add(attribute)

    def lasts(self, scope: Function | None) -> bool:
        """True at import time, and inside a decorator or factory that is not merely used within calls."""
        if scope is None:
            return True
        results = [node.value for node in self.module.members[scope] if isinstance(node, ast.Return)]
        if not any(self._is_function(result) for result in results):
            return False
        if outer := self.module.scopes[scope]:
            return self.lasts(outer)
        name = getattr(scope, "name", "")
        return self._used_at_import(name) or not self._references[name]

    def _is_function(self, value: ast.expr | None) -> bool:
        if isinstance(value, ast.Call):
            inner = value.func.func if isinstance(value.func, ast.Call) else value.func
            name = self.module.resolve(inner)
            return bool(MEMOISER.fullmatch(name)) or name in ("functools.wraps", "functools.update_wrapper")
        values = self.module.values(value) if isinstance(value, ast.Name) else [value]
        return any(isinstance(each, Function) for each in values)

    def _used_at_import(self, name: str) -> bool:
        """Whether it is applied, as a decorator or in an assignment, outside any function."""
        for use in self._references[name]:
            parent = self.module.parents[use]
            called = isinstance(parent, ast.Call) and parent.func is use
            if self.module.scopes[use] is None and (called or use in getattr(parent, "decorator_list", [])):
                return True
        return False

    def place(self, node: ast.AST | str, depth: int = 0) -> str:
        """A name for the lasting thing that the expression refers to, or "" if it is not one."""
        if depth > 8:
            return ""
        match node:
            case ast.Name():
                return self._variable(node, depth)
            case ast.Attribute(value=ast.Name(id="self") as this, attr=name) if self._is_shared(this, name):
                return name
            case ast.Attribute(value=value, attr=name):
                return f"{owner}.{name}" if (owner := self.place(value, depth + 1)) else ""
            case ast.Subscript(value=value) | ast.Call(func=ast.Attribute(value=value, attr="setdefault")):
                return self.place(value, depth + 1)
            case ast.Call(func=ast.Name(id="globals" | "type" as name)):
                return f"{name}()"
            case ast.Call(func=ast.Name(id="getattr" | "vars"), args=[value, *_]):
                return self.place(value, depth + 1)
        return ""

    def _variable(self, name: ast.Name, depth: int) -> str:
        owner = self.module.owner(name)
        if owner is None:
            return "" if self.module.resolve(name).partition(".")[0] in ("os", "sys") else name.id
        if (name.id == "cls" and self._class(name)) or self._is_default(owner, name.id):
            return name.id
        if name.id == "self":
            return name.id if (kind := self._class(name)) and self._used_at_import(kind.name) else ""
        if owner is not self.module.scopes[name] and self.lasts(owner):
            return name.id
        aliased = self.module.values(name) if isinstance(name.ctx, ast.Load) else []
        return next(filter(None, (self.place(value, depth + 3) for value in aliased)), "")

    def _is_default(self, function: Function, name: str) -> bool:
        args = function.args
        positional = zip(reversed(args.posonlyargs + args.args), reversed(args.defaults), strict=False)
        defaults = [*positional, *zip(args.kwonlyargs, args.kw_defaults, strict=True)]
        mutable = ast.Dict | ast.List | ast.Set | ast.Call | ast.Name
        found = any(arg.arg == name and isinstance(value, mutable) for arg, value in defaults)
        return found and self.lasts(self.module.scopes[function])

    def _is_shared(self, this: ast.Name, attribute: str) -> bool:
        """Whether `self.attribute` is the class's, and not each instance's own."""
        kind = self._class(this)
        if attribute == "__class__" or kind is None or attribute in self._on_instances:
            return attribute == "__class__"
        values = (
            value for node in kind.body for to, value in assignments(node) if ast.unparse(to) == attribute
        )
        return any(
            not re.match(r"[\w.]*([fF]ield|Factory|attr\.ib)\(", ast.unparse(value)) for value in values
        )

    def _class(self, node: ast.AST) -> ast.ClassDef | None:
        kind = next((each for each in self.module.ancestors(node) if isinstance(each, ast.ClassDef)), None)
        return kind if kind and self.module.scopes[kind] is None else None
