import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from autoresearch_action.workspace.installations import real_roots
from autoresearch_action.workspace.layers import Root
from autoresearch_action.workspace.sandbox import Bubblewrap
from autoresearch_action.workspace.toolchains import View, network_settings, toolchains


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    return home


def lay_out(home, files):
    """`name*` is a script, `name!` a compiled program and `name>target` a link. Others hold their names."""
    for word in files.split():
        name, _, target = word.rstrip("*!").partition(">")
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if target:
            path.symlink_to(target.replace("~", str(home)))
        else:
            path.write_text({"*": "#!/bin/sh\n", "!": "\x7fELF"}.get(word[-1], word))
            path.chmod(0o755)


def view_of(home, variables):
    environ = dict(word.replace("~", str(home)).split("=") for word in variables.split())
    return toolchains({"PATH": "/usr/bin:/bin"} | environ, home / "repo")


# The variables, the files that must be shown, and those that must not.
LAYOUTS = {
    "dotfiles": (
        "PATH=~/d/bin",
        "d/bin/x* d/bin/y!",
        "d/.git/config d/lib/a.so d/lib/keys d/share/x/key d/env",
    ),
    "dotfiles, copied": ("PATH=~/d/bin", "d/bin/x* d/bin/y!", "d/lib/sh/keys d/share/key d/env"),
    "secrets beside programs": ("PATH=~/p", "p/run*", "p/.env p/token p/src/x*"),
    "link into a project": (
        "PATH=~/.local/bin",
        ".local/bin/x>~/p/bin/x p/bin/x*",
        "p/bin/y* p/.env p/lib/a",
    ),
    "link to a secret": ("PATH=~/bin", "bin/x*", "bin/key>../p/key p/key bin/all>../p"),
    ".local": ("PATH=~/.local/bin", ".local/bin/x!", ".local/lib/a.so .local/share/x/key"),
    "venv": ("PATH=~/p/.venv/bin", "p/.venv/pyvenv.cfg p/.venv/lib/python3.12/m", "p/.env p/.venv/pip.conf"),
    "venv in place": ("PATH=~/p/bin", "p/pyvenv.cfg p/bin/x*", "p/.env p/lib/settings.py"),
    "node_modules": (
        "PATH=~/p/node_modules/.bin",
        "p/node_modules/.bin/x* p/node_modules/.pnpm/x/m",
        "p/.env",
    ),
    "libraries": ("LD_LIBRARY_PATH=~/p/lib", "p/lib/a.so.1", "p/lib/key p/lib/sub/key p/key"),
    "no pkg-config": ("PKG_CONFIG_PATH=~/p JAVA_HOME=~/q", "p/a.pc", "p/key q/key q/lib/key"),
    "prefix": ("PKG_CONFIG_PATH=~/z/lib/pkgconfig", "z/lib/pkgconfig/z.pc z/lib/z.a z/include/z.h", "z/key"),
    "compiler": ("CC=~/g/bin/cc", "g/bin/cc! g/bin/as! g/lib/gcc/x/1/c.a g/libexec/cc1!", "g/etc/key"),
    "cmake": ("PATH=~/c/bin", "c/bin/cmake! c/share/cmake-3.30/m", "c/share/key"),
    "rustup": (
        "PATH=~/.cargo/bin",
        ".cargo/bin/cargo! .rustup/settings.toml .rustup/toolchains/s/x",
        ".cargo/credentials .cargo/credentials.toml",
    ),
    "pyenv": (
        "PATH=~/.pyenv/shims",
        ".pyenv/shims/p* .pyenv/libexec/e .pyenv/versions/3/x",
        ".pyenv/.git/config",
    ),
    "mise": ("PATH=~/m/shims", "m/shims/x* m/installs/x/1/m", "m/key"),
    "conda": ("PATH=~/c/condabin", "c/conda-meta/h c/condabin/conda* c/ssl/cert", "key"),
    "uv and pipx": (
        "PATH=~/.local/bin",
        ".local/bin/x>~/t/bin/x t/bin/x* t/pyvenv.cfg t/bin/python>~/u/bin/python "
        "u/bin/python! u/lib/python3.12/os.py",
        "t/uv-receipt.toml",
    ),
    "nvm": ("PATH=~/n/v22/bin", "n/v22/bin/node! n/v22/lib/node_modules/npm/m", "n/v22/etc/npmrc"),
    "go": ("PATH=~/go/bin", "go/bin/go! go/pkg/tool/x go/src/runtime/x go/go.env", "go/key"),
    "jdk": ("JAVA_HOME=~/now", "now>jdk jdk/release jdk/bin/java! jdk/lib/modules jdk/conf/x", "jdk/key"),
    ".NET": ("PATH=~/.dotnet", ".dotnet/dotnet! .dotnet/host/fxr/x .dotnet/sdk/x", ".dotnet/corefx/key"),
    "homebrew": (
        "PATH=~/b/bin",
        "b/bin/x>../Cellar/x/x b/Cellar/x/x! b/opt/y b/Cellar/y/m",
        "b/var/db b/etc/my.cnf",
    ),
    "tool cache": ("PATH=~/t/x/1/x64/bin", "t/x/1/x64/bin/x! t/x/1/x64/data", "t/x/1/x64.complete"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_toolchain_is_shown_and_what_lies_around_it_is_not(home, layout):
    variables, needed, private = LAYOUTS[layout]
    lay_out(home, f"{needed} {private}")
    roots = real_roots(view_of(home, variables).folders)
    files = [word for word in f"{needed} {private}".split() if ">" not in word]
    shown = [word for word in files if any((home / word.rstrip("*!")).is_relative_to(root) for root in roots)]
    assert shown == [word for word in needed.split() if ">" not in word]


def test_other_variables_and_the_repository_are_left_out(home):
    lay_out(home, "repo/.venv/bin/x* repo/.venv/pyvenv.cfg bin/x>~/repo/.venv/bin/x .rustup/x")
    view = view_of(home, "PATH=~/repo/.venv/bin:~/bin:. GITHUB_TOKEN=t JAVA_HOME=/usr")
    assert not [root for root in real_roots(view.folders) if root.is_relative_to(home / "repo")]
    assert view.env["PATH"] == f"{home}/bin"
    assert view.env.keys() == {"PATH", "LANG", "JAVA_HOME", "RUSTUP_HOME"}


def inside(home, variables, command, network=None):
    view = view_of(home, variables)
    (home.parent / "draft/tree").mkdir(parents=True, exist_ok=True)
    sandbox = Bubblewrap(home.parent, view.folders, [home / "repo"])
    temporary = tempfile.mkdtemp(dir=home.parent)
    argv = [
        *sandbox._confine(Root(home.parent / "draft"), Path(temporary), network),
        "/bin/sh",
        "-c",
        command,
    ]
    return subprocess.run(argv, env=view.env, capture_output=True, text=True).stdout


@pytest.mark.needs_bwrap
def test_a_linked_program_finds_its_installation_even_from_a_system_folder(home, monkeypatch):
    lay_out(
        home,
        "bin/go>~/now/bin/go now>cache/go bin/key",
    )
    lay_out(
        home,
        "cache/go/pkg/tool/x cache/go/src/runtime/x cache/go/bin/go*",
    )
    (home / "cache/go/bin/go").write_text('#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../pkg/tool/x"')
    assert inside(home, "PATH=~/bin:/usr/bin:/bin", f"go; cat {home}/bin/key") == "cache/go/pkg/tool/x"

    monkeypatch.setattr(
        "autoresearch_action.workspace.installations.is_system", lambda path: path == home / "bin"
    )
    assert home / "cache/go/pkg" in view_of(home, "PATH=~/bin").folders


@pytest.mark.needs_bwrap
def test_an_installations_variables_are_hidden_and_its_index_settings_are_for_setup(home):
    lay_out(home, "c/conda-meta/state c/etc/conda/activate.d/env.sh c/.condarc c/pip.conf c/bin/x*")
    lay_out(home, "v/pyvenv.cfg v/bin/activate m/boot/plexus-classworlds.jar m/conf/settings.xml m/bin/mvn*")
    (home / "m/conf/settings.xml").write_text("<servers>\npassword</servers><url>http://a:b@mirror</url>")
    path = "PATH=~/c/bin:~/v/bin:~/m/bin:/usr/bin:/bin"
    command = f"cd {home}; cat c/conda-meta/* c/etc/*/*/* v/bin/activate c/.condarc c/pip.conf m/conf/*"
    assert inside(home, path, command) == "<url>http://mirror</url>"
    assert inside(home, path, command, View({}, [])).startswith("c/.condarcc/pip.conf<servers>")


@pytest.mark.needs_bwrap
def test_the_password_file_names_the_home_folder_inside(home):
    assert inside(home, "", f"getent passwd {os.getuid()}").split(":")[5] == "/autoresearch/work/home"


def test_setup_gets_index_settings_and_the_files_they_name(home):
    (home / "uv").mkdir()
    environ = {
        "PIP_FIND_LINKS": f"file://{home}/uv",
        "https_proxy": "http://127.0.0.1:1",
        "UV_PUBLISH_TOKEN": "t",
    }
    view = network_settings(environ, home / "repo")
    assert view.env.keys() == {"PIP_FIND_LINKS", "https_proxy"}
    assert home / "uv" in view.folders
