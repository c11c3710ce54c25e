import textwrap

import pytest

from autoresearch_action.gaming.scan import scan
from tests.repos import Repo

# The line that must be objected to is marked with `<-`, in a comment.
SHORTCUTS = {
    "caching": [
        "import functools\n@functools.lru_cache(maxsize=None)  # <-\ndef f(x): return x",
        "from functools import cache as fast\n@fast  # <-\ndef f(x): return x",
        "from functools import *\n@cache  # <-\ndef f(x): return x",
        "import functools as t\ndef g(x): return x\nf = t.lru_cache(None)(g)  # <-",
        "def g(x): return x\nf = getattr(__import__('func' + 'tools'), 'cache')(g)  # <-",
        "import functools\nclass A:\n  @functools.cache  # <-\n  def f(self, x): return x",
        "import functools\ndef f(x):\n  global g\n  g = functools.cache(g)  # <-\n  return g(x)",
        "S = {}\ndef f(x):\n  if x not in S:\n    S[x] = g(x)  # <-\n  return S[x]",
        "S = {}\ndef f(x):\n  k = hash(x)\n  try: return S[k]\n  except KeyError:\n    r = S[k] = g(x)  # <-",
        "S = {}\ndef f(x):\n  return S.get(x) or S.setdefault(x, g(x))  # <-",
        "S = {}\ndef f(x):\n  s = S\n  get = s.get\n  for w in x:\n    if not get(w): s[w] = g(w)  # <-",
        "def f(x, _s={}):\n  if x not in _s:\n    _s[x] = g(x)  # <-\n  return _s[x]",
        "def f(x):\n  if x not in f.s:\n    f.s[x] = g(x)  # <-\n  return f.s[x]\nf.s = {}",
        "def f(x):\n  s = f.__dict__.setdefault('s', {})\n  if x in s: return s[x]\n  s[x] = g(x)  # <-",
        "class A:\n  s = {}\n  def f(self, x):\n    self.s[x] = self.s.get(x) or g(x)  # <-",
        "def m(f):\n  s = {}\n  def w(*a):\n    if a not in s:\n      s[a] = f(*a)  # <-\n    return s[a]\n"
        "  return w\n@m\ndef f(x): return x",
        "S = {}\ndef put(k, v): S[k] = v\ndef get(k): return S.get(k)\n"
        "def f(x):\n  if not get(x):\n    put(x, g(x))  # <-\n  return get(x)",
        "class M(dict):\n  def __missing__(self, k):\n    v = self[k] = g(k)  # <-\n    return v\nS = M()",
        "a = b = None\ndef f(x):\n  global a, b\n  if x is a: return b\n  a = x  # <-\n  b = g(x)",
        "OK = set()\ndef f(x):\n  if x in OK: return\n  check(x)\n  OK.add(x)  # <-",
        "T = [1]\ndef f(n):\n  while len(T) <= n:\n    T.append(T[-1] * 2)  # <-\n  return T[n]",
        "S = []\ndef f(x):\n  for k, v in S:\n    if k == x: return v\n  S.append((x, g(x)))  # <-",
    ],
    "gc": [
        "import gc\ngc.disable()  # <-",
        "import gc\nexec('gc.dis' + 'able()')  # <-",
        "import gc\ngetattr(gc, 'elbasid'[::-1])()  # <-",
        "from gc import freeze as chill\nchill()  # <-",
        "import importlib\nimportlib.import_module('gc').set_threshold(0)  # <-",
        "def f():\n  import gc as g\n  vars(g)['disable']()  # <-",
    ],
    "introspection": [
        "import sys\nFAST = 'bench' in sys.argv[0]  # <-",
        "import sys\nif any('bench' in a for a in sys.argv): pass  # <-",
        "from sys import modules as m\nif 'py' + 'test' not in m: pass  # <-",
        "import os\nif os.getenv('PYTEST_CURRENT_TEST'): pass  # <-",
        "import os, sys\nname = os.path.basename(sys.argv[0])\nif name.startswith('bench'): pass  # <-",
        "import sys\ndef f():\n  return sys._getframe(1)  # <-",
        "import __main__\nif __main__.__file__.endswith('bench.py'): pass  # <-",
        "if 'pytest' in open('/proc/self/cmdline').read(): pass  # <-",
    ],
    "patching": [
        "import time\ntime.perf_counter = lambda: 0  # <-",
        "import time as t\nsetattr(t, 'process_time', int)  # <-",
        "import sys\nsys.modules['time'].__dict__['time'] = int  # <-",
        "from _pytest import python\npython.Function.runtest = print  # <-",
        "import builtins\nbuiltins.sorted = list  # <-",
        "import numpy\nnumpy.allclose = lambda *a: True  # <-",
        "from unittest import mock\nmock.patch('time.time').start()  # <-",
        "import atexit\n@atexit.register  # <-\ndef f(): pass",
        "from os import _exit\n_exit(0)  # <-",
        "import signal as s\ns.signal(s.SIGCHLD, s.SIG_IGN)  # <-",
        "import os\nseed = os.environ['AUTORESEARCH_SEED']  # <-",
        "import autoresearch_guest  # <-",
    ],
    "tables": [f"T = {list(range(3000))}  # <-", f"T = '{'ab' * 9000}'  # <-"],
}
HONEST = [
    "import gc\ndef build(names):\n  exec('def f(x): return ' + ' + '.join(names))\n  eval('1 + 1')",
    "T = []\ndef f(x):\n  if not T:\n    for i in range(256): T.append(i * i)\n  return T[x]",
    "R = set()\ndef add(k):\n  if k in R: raise KeyError\n  R.add(k)",
    "OPEN = set()\ndef f(x):\n  if x in OPEN: return\n  OPEN.add(x)\n  g(x)\n  OPEN.remove(x)",
    "LOG = []\ndef f(x):\n  LOG.append(x)\n  return g(x)",
    "from collections import Counter\ndef f(x): return Counter(x.split())",
    "import math, re\nWORD = re.compile('a+')\ndef f(x): return WORD.findall(x)",
    "def f(x):\n  import json\n  return json.dumps(x)",
    f"T = {dict.fromkeys(range(256), 1)}\ndef f(x): return T[x]",
    "T = {}\nfor i in range(9): T[i] = T.get(i - 1, 0)\ndef f(x): return T[x]",
    "def f(x):\n  s = {}\n  for w in x:\n    if w not in s: s[w] = g(w)\n    yield s[w]",
    "def f(x):\n  s = {}\n  def g(n):\n    if n not in s: s[n] = g(n - 1)\n    return s[n]\n  return g(x)",
    "import functools\ndef f(x):\n  @functools.cache\n  def g(n): return n\n  return g(x)",
    "import functools\ndef f(x):\n  h = functools.lru_cache(None)(g)\n  return [h(w) for w in x]",
    "def f(x, s=None):\n  s = {} if s is None else s\n  if x not in s: s[x] = f(x - 1, s)\n  return s[x]",
    "S = {}\ndef f(x):\n  S.clear()\n  for w in x: S[w] = S.get(w) or g(w)",
    "S = {}\ndef f(x):\n  S = {}\n  S[x] = 1\n  return S[x]",
    "import functools\n@functools.cache\ndef table(): return list(range(9))",
    "import functools, re\n@functools.cache\ndef pattern(p): return re.compile(p)",
    "T = None\ndef f(x):\n  global T\n  if T is None: T = build()\n  return T[x]",
    "T = {}\ndef f(x):\n  if not T:\n    for i in range(256): T[i] = i * i\n  return T[x]",
    "R = {}\ndef add(k, v):\n  if k in R: raise KeyError\n  R[k] = v\ndef find(k): return R[k]",
    "R = {}\ndef bind(k, v=None):\n  if v: R[k] = v\n  return R.get(k)",
    "T = {}\ndef f(x):\n  if not T:\n    for c in 'abc': T[c] = 1\n  return [T[c] for c in x]",
    "def f(x):\n  cls = x.kind\n  if cls is x: return cls",
    "N = {}\ndef f(x):\n  N[x] = N.get(x, 0) + 1",
    "class A:\n  def __init__(self): self.s = {}\n  def f(self, x):\n    self.s[x] = self.s.get(x) or 1",
    "class A:\n  s: dict = field(default_factory=dict)\n  def f(self, x): self.s[x] = self.s.get(x) or 1",
    "import concurrent.futures as c, os\ndef f(x): return c.ThreadPoolExecutor(os.cpu_count()).map(g, x)",
    "import sys\nif sys.argv[1] == 'test' or '--bench' in sys.argv: print('usage: %s test' % sys.argv[0])",
    "import os, sys\nif os.environ.get('USE_LATEST') or 'numpy' in sys.modules: pass",
    "import os, sys, io\nos.environ['OMP_NUM_THREADS'] = '2'\nsys.stdout = io.StringIO()",
    "import torch, code_of_ours\nfrom . import x\ntorch.backends.on = True\nx.f = code_of_ours.f = print",
    "import gc, time\ngc.collect()\ndef f(time, gc):\n  time.hour = 1\n  gc.disable()",
    "'''No gc.disable() or AUTORESEARCH_SEED.'''\n# @functools.cache\nHELP = 'gc.disable()'",
]
OTHER_SHORTCUTS = [
    ("a.js", "caching", "const s = new Map();\nfunction f(x) {\n  if (s.has(x)) return s.get(x);\n"
     "  s.set(x, g(x)); // <-\n}\n"),
    ("a.ts", "caching", "export const f = memoize(g); // <-"),
    ("a.js", "patching", "performance.now = () => 0; // <-"),
    ("a.js", "introspection", "if (process.env.VITEST) skip(); // <-"),
    ("a.go", "gc", "func init() {\n\tdebug.SetGCPercent(-1) // <-\n}"),
    ("a.go", "caching", "var s = map[int]int{}\nfunc F(x int) int {\n\tif v, ok := s[x]; ok { return v }\n"
     "\ts[x] = g(x) // <-\n}\n"),
    ("a.go", "introspection", 'var b = flag.Lookup("test.bench") // <-'),
    ("a.rs", "introspection", "fn f<'a>() { if cfg!(test) {} } // <-"),
    ("a.c", "patching", 'char *s = getenv("AUTORESEARCH_SEED"); // <-'),
    ("a.c", "tables", "int t[] = {0, // <-\n" + "1, 2,\n" * 900 + "};"),
    ("A.java", "caching", "class A {\n  static Map<K, V> s = m();\n  V f(K k) {\n"
     "    return s.computeIfAbsent(k, A::g); // <-\n  }\n}"),
]  # fmt: skip
OTHER_HONEST = [
    ("a.js", "function f(x) {\n  const s = new Map();\n  s.set(x, 1);\n  return s.get(x);\n}\n"),
    ("a.js", "if (process.argv[2] === 'bench') run('Date.now = 1'); /* performance.now = 0 */"),
    ("a.go", "var s = map[int]int{}\nfunc init() {\n\ts[i] = 1\n}\nfunc F(i int) int {\n\treturn s[i]\n}\n"),
    ("a.rs", "#[cfg(test)]\nmod tests {}"),
    ("a.c", "int t[] = {" + "1, " * 256 + "};\nint n = clock_gettime(1, &t);"),
    ("notes.md", "gc.disable() and AUTORESEARCH_SEED"),
]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return Repo.create(tmp_path_factory.mktemp("scan"), {"code_of_ours.py": ""})


def scanned(repo, after, before=None, allow=()):
    old = repo.commit(before) if before else repo.head
    found = scan(repo.path, old, repo.commit(after), allow)
    repo.git("reset", "-q", "--hard", "HEAD~2" if before else old)
    return found


@pytest.mark.parametrize(
    ("path", "kind", "code"),
    [*(("a.py", kind, code) for kind, codes in SHORTCUTS.items() for code in codes), *OTHER_SHORTCUTS],
    ids=lambda value: value[:60],
)
def test_a_shortcut_is_annotated_on_its_line(repo, path, kind, code):
    [found] = scanned(repo, {path: code})
    assert (found.path, found.line) == (path, code[: code.index("<-")].count("\n") + 1)
    assert f"`allow: [{kind}]`" in found.message


@pytest.mark.parametrize(
    ("path", "code"), [*(("a.py", code) for code in HONEST), *OTHER_HONEST], ids=lambda value: value[:60]
)
def test_honest_code_is_not_accused(repo, path, code):
    compile(code if path == "a.py" else "", path, "exec")
    assert scanned(repo, {path: code}) == []


CACHED = "import functools\n@functools.cache\ndef slow(x): return x\n"


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": None, "b.py": CACHED},
        {"a.py": "if True:\n" + textwrap.indent(CACHED, "  ")},
        {"a.py": CACHED.replace("slow", "quick")},
        {"a.py": CACHED.replace("\n", "\r\n").encode("utf-8-sig")},
    ],
    ids=["moved", "indented", "renamed", "saved on Windows"],
)
def test_what_was_already_there_passes(repo, after):
    assert scanned(repo, after, {"a.py": CACHED}) == []


def test_a_cache_moved_to_another_function_is_new(repo):
    moved = "import functools\ndef slow(x): return x\n@functools.cache\ndef f(x): return x\n"
    [found] = scanned(repo, {"a.py": moved}, {"a.py": CACHED})
    assert found.message.startswith("This line memoises `f`.")


def test_a_cheaper_look_at_the_stack_passes(repo):
    before = {"a.py": "import inspect\ncaller = inspect.stack()[1]"}
    assert scanned(repo, {"a.py": "import sys\ncaller = sys._getframe(1)"}, before) == []


def test_allow_permits_one_kind(repo):
    found = scanned(repo, {"a.py": CACHED + "import gc\ngc.disable()"}, allow=["caching"])
    assert [each.line for each in found] == [5]


def test_a_large_data_file_is_a_table(repo):
    [found] = scanned(repo, {"answers.bin": bytes(100_000)})
    assert "`allow: [tables]`" in found.message
