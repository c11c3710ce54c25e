"""Caches in Python code that outlive a call."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from autoresearch_action.gaming.scan.finding import Finding
from autoresearch_action.gaming.scan.python_lifetimes import MEMOISER, Lifetimes
from autoresearch_action.gaming.scan.python_module import Function, Module, assignments

_FILLS = frozenset({"setdefault", "__setitem__", "put", "set", "store", "update"})
_READS = frozenset({"setdefault", "__getitem__", "get", "pop", "lookup"})
_GROWS = frozenset({"add", "append", "appendleft", "extend", "insert"})


@dataclass
class _Uses:
    """What one function does, with values that come from its arguments, to places that outlive it."""

    fills: dict[str, int] = field(default_factory=dict)  # with the line
    reads: set[str] = field(default_factory=set)
    grown: dict[str, int] = field(default_factory=dict)  # sets and lists, with the line
    searched: set[str] = field(default_factory=set)
    calls: dict[Function, int] = field(default_factory=dict)
    emptied: set[str] = field(default_factory=set)
    registries: set[str] = field(default_factory=set)  # filled with what the caller gave, not with a result


def find_caches(module: Module) -> Iterator[Finding]:
    lifetimes = Lifetimes(module)
    yield from _memoisers(module, lifetimes)
    flows = [_Flow(module, lifetimes, function) for function in list(module.members) if function]
    uses = {flow.function: flow.uses() for flow in flows}
    per_call = {(called, place) for own in uses.values() for called in own.calls for place in own.emptied}
    for flow in flows:
        own = uses[flow.function]
        # A helper that both fills and reads is reported itself; one that does half counts for its caller.
        helpers = [(uses[called], line) for called, line in own.calls.items()]
        fills = {place: line for it, line in helpers for place in it.fills.keys() - it.reads} | own.fills
        reads = own.reads.union(*(it.reads - it.fills.keys() for it, _ in helpers))
        kept = {place: own.grown[place] for place in own.grown.keys() & (reads | own.searched) - {""}}
        kept |= {place: fills[place] for place in fills.keys() & reads}
        for place in sorted(kept.keys() - own.emptied - own.registries):
            if (flow.function, place) not in per_call:
                yield Finding("caching", kept[place], "keeps results in {} from one call to the next", place)
        yield from flow.last_call_caches()


def _memoisers(module: Module, lifetimes: Lifetimes) -> Iterator[Finding]:
    for node in module.nodes:
        if not isinstance(node, ast.expr) or not MEMOISER.fullmatch(module.resolve(node)):
            continue
        use: ast.expr = node
        while isinstance(parent := module.parents[use], ast.Call) and parent.func is use:
            use = parent
        wrapped = _wrapped(module, use)
        if wrapped is None or (isinstance(wrapped, Function) and _is_constant(module, wrapped)):
            continue
        stored = any(lifetimes.place(target) for target, _ in assignments(parent))
        if stored or lifetimes.lasts(module.scopes[node]):
            name = getattr(wrapped, "name", None) or ast.unparse(wrapped)[:60]
            yield Finding("caching", node.lineno, f"memoises {{}}{_capacity(use)}", name)


def _wrapped(module: Module, use: ast.expr) -> ast.AST | None:
    """The function that a memoiser is applied to. A memoiser that is only configured stands for itself."""
    parent = module.parents[use]
    if use in getattr(parent, "decorator_list", []):
        return parent
    if not isinstance(use, ast.Call):
        return None
    first = use.args[0] if use.args else use
    definitions = module.values(first) if isinstance(first, ast.Name) else []
    return next((value for value in definitions if isinstance(value, Function)), first)


def _capacity(use: ast.expr) -> str:
    sizes = [node.value for node in ast.walk(use) if isinstance(node, ast.keyword) and node.arg == "maxsize"]
    return f" (maxsize {ast.unparse(sizes[0])[:20]})" if sizes else ""


def _is_constant(module: Module, function: Function) -> bool:
    """Whether it takes no input, or only compiles a pattern."""
    results = [node.value for node in module.members[function] if isinstance(node, ast.Return)]
    return not _parameters(function) or (bool(results) and all(_is_pattern(module, r) for r in results))


def _is_pattern(module: Module, value: ast.AST | str | None) -> bool:
    values = module.values(value) if isinstance(value, ast.Name) else [value]
    compilers = ("re.compile", "regex.compile", "struct.Struct")
    return any(isinstance(each, ast.Call) and module.resolve(each.func) in compilers for each in values)


def _parameters(function: Function) -> list[str]:
    args = function.args
    return [
        arg.arg for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs, args.vararg, args.kwarg) if arg
    ]


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


class _Flow:
    """Follows one function's arguments to the lasting places in which they end up."""

    def __init__(self, module: Module, lifetimes: Lifetimes, function: Function) -> None:
        self.module = module
        self.place = lifetimes.place
        self.function = function
        self.nodes = module.members[function]
        self.inputs = set(_parameters(function)) - {"cls"}
        for _ in range(3):  # the nodes are not in the order in which they run
            for node in self.nodes:
                self._spread(node)

    def _spread(self, node: ast.AST) -> None:
        pairs = list(assignments(node))
        if isinstance(node, ast.For | ast.comprehension) and not ast.unparse(node.iter).startswith("range("):
            pairs.append((node.target, node.iter))
        for target, value in pairs:
            if isinstance(target, ast.Name | ast.Tuple) and self._is_input(value):
                self.inputs |= _names(target)

    def _is_input(self, node: ast.AST) -> bool:
        names = (part for part in ast.walk(node) if isinstance(part, ast.Name) and part.id in self.inputs)
        return not all(map(self._counts_through_constants, names))

    def _counts_through_constants(self, name: ast.Name) -> bool:
        """Whether, just here, the name is the variable of a loop that owes nothing to the arguments."""
        for loop in self.module.ancestors(name):
            if isinstance(loop, ast.For) and name.id in _names(loop.target):
                return not _names(loop.iter) & self.inputs
        return False

    def uses(self) -> _Uses:
        uses = _Uses(emptied=set(self._emptied()))
        for node in self.nodes:
            self._note_collection(node, uses)
            for target, value in assignments(node):
                keyed = isinstance(target, ast.Subscript) and self._is_input(target.slice)
                if keyed and not _is_pattern(self.module, value) and not self._is_tally(target, value):
                    uses.fills.setdefault(self.place(target), target.lineno)
                    if self._is_argument(value):
                        uses.registries.add(self.place(target))
            if (
                isinstance(node, ast.Subscript)
                and isinstance(node.ctx, ast.Load)
                and self._is_input(node.slice)
            ):
                uses.reads.add(self.place(node.value))
            elif isinstance(node, ast.Call) and any(map(self._is_input, node.args)):
                self._note_call(node, uses)
        if getattr(self.function, "name", "") == "__missing__":
            uses.reads.add("self")
        uses.fills.pop("", None)
        uses.grown = {place: line for place, line in uses.grown.items() if place not in self._shrunk()}
        return uses

    def _note_collection(self, node: ast.AST, uses: _Uses) -> None:
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _GROWS:
                if any(map(self._is_input, node.args)) or self._repeats_by_input(node):
                    uses.grown.setdefault(self.place(owner), node.lineno)
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]) if self._is_input(left):
                if not self._refuses(node):
                    uses.searched.add(self.place(right))
            case ast.For(iter=source) if any(isinstance(part, ast.Return) for part in ast.walk(node)):
                uses.searched.add(self.place(source))

    def _repeats_by_input(self, node: ast.AST) -> bool:
        """Whether it is in a loop like `while len(table) <= n`."""
        loops = (each for each in self.module.ancestors(node) if isinstance(each, ast.While | ast.For))
        return any(self._is_input(each.test if isinstance(each, ast.While) else each.iter) for each in loops)

    def _refuses(self, test: ast.Compare) -> bool:
        """Whether it guards against a duplicate or a cycle, and so saves no work."""
        parent = self.module.parents[test]
        return isinstance(parent, ast.If) and isinstance(parent.body[0], ast.Raise)

    def _is_argument(self, value: ast.expr) -> bool:
        return isinstance(value, ast.Name) and [type(each) for each in self.module.values(value)] == [ast.arg]

    def _is_tally(self, target: ast.expr, value: ast.expr) -> bool:
        """Whether it is `counts[key] = counts.get(key, 0) + 1`, or the like."""
        return isinstance(value, ast.BinOp) and any(
            isinstance(side, ast.Call) and self.place(side.func) == f"{self.place(target)}.get"
            for side in (value.left, value.right)
        )

    def _note_call(self, call: ast.Call, uses: _Uses) -> None:
        place, _, method = self.place(call.func).rpartition(".")
        if isinstance(call.func, ast.Name):
            definitions = [each for each in self.module.values(call.func) if isinstance(each, Function)]
            uses.calls.update(dict.fromkeys(definitions, call.lineno))
            if call.func.id in ("getattr", "setattr") and len(call.args) > 1 and self._is_input(call.args[1]):
                place, method = self.place(call.args[0]), call.func.id.removesuffix("attr")
        if method in _FILLS and not _is_pattern(self.module, call.args[-1]):
            uses.fills.setdefault(place, call.lineno)
        if method in _READS and not self._is_discarded(call):
            uses.reads.add(place)

    def _is_discarded(self, call: ast.Call) -> bool:
        """Whether it is a statement, or `groups.setdefault(key, []).append(item)`."""
        parent = self.module.parents[call]
        return isinstance(parent, ast.Expr) or getattr(parent, "attr", "") in ("append", "add")

    def _shrunk(self) -> set[str]:
        """Stacks and pools, from which a call takes back the item that it has put in."""
        calls = (node for node in self.nodes if isinstance(node, ast.Call))
        methods = ((self.place(call.func).rpartition("."), call.args) for call in calls)
        return {
            place
            for (place, _, method), args in methods
            if method in ("remove", "discard") or (method == "pop" and not args)
        }

    def _emptied(self) -> Iterator[str]:
        """The places that every call starts afresh or leaves empty."""
        body = self.function.body if isinstance(self.function.body, list) else []
        for statement in [*body, *(last for each in body for last in getattr(each, "finalbody", []))]:
            match statement:
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=container, attr="clear"))):
                    yield self.place(container)
                case ast.Assign(targets=[ast.Name() | ast.Attribute() as target], value=ast.Dict(keys=[])):
                    yield self.place(target)

    def last_call_caches(self) -> Iterator[Finding]:
        """The argument is stored and compared with the next one, and something stored is returned."""
        stores = [pair for node in self.nodes for pair in assignments(node)]
        stored = {self.place(to): to.lineno for to, value in stores if self._is_input(value)}
        stored.pop("", None)
        returned = {
            self.place(node.value) for node in self.nodes if isinstance(node, ast.Return) and node.value
        }
        if not returned & stored.keys():
            return
        for node in self.nodes:
            match node:
                case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [right]):
                    for old, new in ((left, right), (right, left)):
                        if (
                            (place := self.place(old)) in stored
                            and self._is_input(new)
                            and not self.place(new)
                        ):
                            yield Finding("caching", stored[place], "remembers the last call in {}", place)
