"""Sorting the files that a command has written: what a compiler made, and what the command worked out."""

import re
from pathlib import Path

_BYTECODE = re.compile(r"\.(?:pyc|nbi|nbc)$|(?:^|/)(?:node-compile-cache|node_modules/\.(?:vite|cache))/")
_COMPILED = re.compile(
    r"\.(?:o|a|lo|la|d|so|dylib|dll|hi|gch|pch|rlib|rmeta|class|jar|wasm|beam|cm[iox]|tsbuildinfo)$"
    r"|^home/(?:\.cache/(?:go-build|ccache|zig|deno)|Library/Caches/go-build|go|\.cargo|\.gradle|\.m2|\.nuget"
    r"|\.dotnet|\.julia/compiled)/"
    r"|/(?:target/(?:debug|release|classes|maven-status)|CMakeFiles|\.gradle|\.zig-cache|obj)/"
    r"|/bin/(?:Debug|Release)/|/target/(?:\.rustc_info\.json|CACHEDIR\.TAG)$"
)
_EXECUTABLES = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def is_bytecode(path: str) -> bool:
    """What an interpreter saves for itself as it loads the code."""
    return _BYTECODE.search(path) is not None


def is_compiled(path: str, file: Path) -> bool:
    """`path` starts with `tree/`, `home/` or `tmp/`."""
    if is_bytecode(path) or _COMPILED.search(path):
        return True
    with file.open("rb") as opened:
        start = opened.read(512)
    # Text with these endings is a mesh, a molecule or a manifest.
    return start[:4] in _EXECUTABLES or (path.endswith((".obj", ".pdb", ".mod")) and b"\0" in start)


def is_result(path: str, file: Path) -> bool:
    """Hidden files are the caches and locks of tools."""
    return "/." not in path and not is_compiled(path, file)
