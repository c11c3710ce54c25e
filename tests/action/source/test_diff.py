import pytest

from autoresearch_action.source import diff
from autoresearch_action.source.diff import NetCode, net_code
from autoresearch_action.source.kinds import is_prose, is_source
from tests.repos import Repo


@pytest.fixture
def net(tmp_path):
    def between(before, after):
        repo = Repo.create(tmp_path, {".gitattributes": "* -diff\n", **before})
        return net_code(repo.path, repo.head, repo.commit(after))

    return between


@pytest.mark.parametrize(
    ("path", "text", "count"),
    [
        ("a.py", '"""One\ntwo"""\n\n# no\ndef f():  # yes\n    "doc"\n    return """\n# data\n"""\n', 4),
        ("a.py", 'def f(): "doc"\n', 1),
        ("a.py", "\ufeff# no\r\nx = 1\r\n\r\n", 1),
        ("a.py", "def broken(:\n# no\n", 1),
        ("a.c", '#include <a.h>\n/* no\n no */\nchar *s = "/*", c = \'"\';\n// no\nint b; /* no */\n', 3),
        ("a.c", "for (i = 0; i < n; i++) a++;\nb++; c++; d++;\n", 4),
        ("a.go", "var s = `\n// data\n`\n// no\n", 3),
        ("a.rs", "fn f<'a>() { /* no\nno */\n/// no\n}\n", 2),
        ("a.ts", "const r = /[/*]/, g = 'src/**';\nlet a;\n// no\n", 2),
        ("a.js", "a = 1, " * 50 + "b\n", 30),
        ("a.sh", "# no\necho $#\n", 1),
        ("a.sql", "-- no\nselect 1;\n", 1),
        ("README.md", "Prose\n", 0),
        ("a.png", "\0\n\0\n", 0),
        ("a.unknown", "one\n\ntwo\n", 2),
    ],
)
def test_only_code_is_counted(net, path, text, count):
    assert net({}, {path: text}).lines == count


def test_the_count_is_net_and_attributes_have_no_say(net):
    before = {"a.py": "a = 1\n", "b.py": "b = 1\nc = 2\n"}
    assert net(before, {"a.py": "# why\na = 1\nd = 1\ne = 1\nf = 1\n", "b.py": None}) == NetCode(1, 3)


# A file, a comment in it, and a piece of its code.
LANGUAGES = [
    ("a.f", "C     old note\n      X = 1\n      Y = 2\n", "C     old note\n", "      Y = 2\n"),
    ("a.for", "  ! old note\n      X = 1\n      Y = 2\n", "  ! old note\n", "      Y = 2\n"),
    ("a.F90", "! old note\nx = 1\ny = 2\n", "! old note\n", "y = 2\n"),
    ("a.ml", "(* old (* note *)\n *)\nlet x = 1\nlet y = 2\n", "(* old (* note *)\n *)\n", "let y = 2\n"),
    ("a.vue", "<p><!-- old note --></p>\n<script>\nx = 1\ny = 2\n</script>", "<!-- old note -->", "y = 2"),
    ("b.vue", '<script lang="ts">\nx = 1 // old note\ny = 2\n</script>', "// old note", "y = 2"),
    ("a.html", "<style>a { top: 0; /* old note */ left: 0 }</style>", "/* old note */", "left: 0"),
    ("a.php", "<?php\n# old note\n$x = 1;\n$y = 2;\n", "# old note\n", "$y = 2;\n"),
    ("b.php", "/** old note */\n$x = 1;\n$y = 2;\n", "/** old note */\n", "$y = 2;\n"),
    ("c.php", "<script>/* old note */</script><?php $x = 1; $y = 2; ?>", "/* old note */", "$y = 2;"),
    ("a.pyx", 'def f():\n    """old note"""\n    x = 1\n    y = 2\n', '    """old note"""\n', "    y = 2\n"),
    ("a.py", "def f():\n    'old note'\n    x = 1\n    y = 2\n", "    'old note'\n", "    y = 2\n"),
    ("tool", "#!/usr/bin/env python3\n# old note\nx = 1\ny = 2\n", "# old note\n", "y = 2\n"),
    ("a.h", "#define X 1 // old note\n#define Y 2\n", "// old note", "#define Y 2\n"),
    ("a.cs", "#if A // old note\nx = 1;\ny = 2;\n#endif\n", "// old note", "y = 2;"),
    ("a.jsx", "x = <a /* old\nnote */ b={1}></a>;\ny = 2;\n", "/* old\nnote */", "y = 2;"),
    ("a.m", "function f()\n% old note\nx = 1;\ny = 2;\n", "% old note\n", "y = 2;\n"),
    ("a.ex", '@doc "old note"\ndef f, do: 1\ndef g, do: 2\n', '@doc "old note"\n', "def g, do: 2\n"),
    ("CMakeLists.txt", "# old note\nset(X 1)\nset(Y 2)\n", "# old note\n", "set(Y 2)\n"),
]


@pytest.mark.parametrize(("path", "text", "comment", "code"), LANGUAGES, ids=[row[0] for row in LANGUAGES])
def test_deleting_code_is_a_reduction_and_deleting_a_comment_is_not(tmp_path, path, text, comment, code):
    repo = Repo.create(tmp_path, {path: text})
    old = repo.head
    assert net_code(repo.path, old, repo.commit({path: text.replace(comment, "")})).tokens == 0
    assert net_code(repo.path, old, repo.commit({path: text.replace(code, "")})).tokens < 0


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "a = 1\nb = 2\nprint(a + b)\n", "a = 1; b = 2; print(a + b)\n"),
        ("a.py", "import a\nimport b\nc = 1\nd = 2\n", "import a, b\nc, d = 1, 2\n"),
        ("a.py", "total = (\n  (first) + \\\n second[1,],\n)\n", "t = a+b[1],\n"),
        ("a.py", "x = 'a' + r'b' \"c\"\n", "x = 'abc'\n"),
        ("a.py", "a = 1\nb = a * 2\n", "exec('a=1;b=a*2')\n"),
        ("a.py", "a = 1\nb = a * 2\n", '"""a = 1\nb = a * 2"""\nexec(__doc__)\n'),
        ("a.js", "if (a) {\n  b();\n}\n", "if (a) b()\n"),
        ("a.rb", "xs.each do |x|\n  p x\nend\n", "xs.each { |x| p x }\n"),
        (
            "a.f90",
            "do i = 1, 2\nif (a) then\nx = 1 + &\n 2\nend if\nend do\n",
            "do i=1,2\nif (a) x=1+2\nenddo\n",
        ),
        ("a.f90", "subroutine f\nend subroutine f\n", "subroutine f\nend\n"),
        ("a.f", "      X = 1 +\n     &  2\n", "      X = 1 + 2\n"),
        ("a.lisp", "(defun add-them-up (x) x)\n", "(defun f (x) x)\n"),
        ("a.php", "<?php\n$a = 'x' . 'y';\n?>\n", "<?php $a = 'xy';\n"),
        ("a.sh", "echo a b\necho c\n", "echo 'a b'; echo c\n"),
        ("a.unknown", "one\n? two\n", "one\n"),
        ("a.json", '{"a": 1, "b": 2}\n', "{}\n"),
        ("tool", "#!/bin/sh\na=1\n", "a=1\n"),
    ],
)
def test_the_same_code_written_shorter_is_no_reduction(net, path, before, after):
    assert net({path: before}, {path: after}).tokens >= 0


CODE = "a = 9 // 2 + 1\nb = a * 2\nc = a - b\n"


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": None, "a.js": CODE},
        {"a.py": None, "b.js": CODE + "\n"},
        {"a.py": None, "notes.txt": CODE},
        {"a.py": "import b\n", "b.unknown": CODE},
        {"a.py": "exec(open('b.md').read())\n", "b.md": "x = 9 // 2 + 1\ny = x * 2\nz = x - y\n"},
        {"a.py": "import b\n", "b.pyc": "\0" + CODE},
    ],
)
def test_moving_code_is_no_reduction(net, after):
    assert net({"a.py": CODE}, after).tokens >= 0


def test_a_real_simplification_may_come_with_comments_and_prose(net):
    before = "def total(xs):\n    result = 0\n    for x in xs:\n        result += x\n    return result\n"
    after = 'def total(xs):\n    """Add the values up, as it says."""\n    return sum(xs)  # built in\n'
    change = net({"a.py": before}, {"a.py": after, "NEWS.md": "A long story. " * 50})
    assert change.lines == -3
    assert change.tokens < 0


@pytest.mark.parametrize("padding", ["// \0\n", "//" + "x" * 2**21], ids=["binary", "oversize"])
def test_making_a_file_unreadable_removes_no_code(net, padding):
    change = net({"a.c": "one\ntwo\n"}, {"a.c": "one\ntwo\n" + padding})
    assert min(change.lines, change.tokens) >= 0


def test_a_file_that_takes_too_long_to_lex_earns_no_reduction(net, monkeypatch):
    monkeypatch.setattr(diff, "_LEXING_SECONDS", 0.05)
    odd = "a " * 200_000
    assert net({"a.c": odd + "int b;\n"}, {"a.c": odd}).tokens == 0


def test_kinds_of_file():
    source = "a.py a.f90 a.ml a.vue a.pxi a.R src/Makefile CMakeLists.txt Dockerfile"
    other = "a.json a.yaml a.toml a.csv a.ini a.xml a.svg a.lock a.md a.rst a.txt a.1 LICENSE a.pyc a.log"
    assert list(filter(is_source, f"{source} {other}".split())) == source.split()
    assert list(filter(is_prose, ["CMakeLists.txt", "notes.txt"])) == ["notes.txt"]
