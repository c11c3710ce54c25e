import subprocess

from autoresearch_action.workspace import shell


def run(command, folder):
    """The output of a config's command, which must succeed."""
    done = subprocess.run(shell.arguments(command), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
