"""Plays the demo, and renews the README's verdict and its picture of the report: `make picture`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
README, PICTURE = ROOT / "README.md", ROOT / "docs/report.png"
SUBMIT = "$ autoresearch submit\n"
PLAY = "import pathlib, sys, autoresearch_app.cli.demo as demo; demo.play_in(pathlib.Path(sys.argv[1]))"
WIDTH, HEIGHT = 960, 800  # down to the end of the chart
OFFLINE = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def with_verdict(readme, transcript):
    """The README, with the demo's first verdict in the block that begins with `SUBMIT`."""
    verdict = transcript.split(SUBMIT)[1].split("\nThe agent commits")[0]
    before, _, rest = readme.partition(SUBMIT)
    return before + SUBMIT + verdict + rest[rest.index("```") :]


def photograph(chromium, page):
    options = ["--headless", "--disable-gpu", "--no-first-run", "--hide-scrollbars", *OFFLINE.split()]
    options += [f"--user-data-dir={page.with_name('browser')}", f"--window-size={WIDTH},{HEIGHT}"]
    options += ["--no-sandbox"] if os.geteuid() == 0 else []  # as root, Chromium starts no other way
    subprocess.run([chromium, *options, f"--screenshot={PICTURE}", page.as_uri()], check=True)


def main():
    chromium = shutil.which("chromium") or sys.exit("The picture needs `chromium` on PATH.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        transcript = python("-c", PLAY, folder)
        command, state = ["-m", "autoresearch_app", "-C", folder / "words"], str(folder / "state")
        python(*command, "report", "--fresh", AUTORESEARCH_STATE_HOME=state)
        page = folder / "report.html"
        page.write_text(
            python(*command, "export", "--format", "html", AUTORESEARCH_STATE_HOME=state), "utf-8"
        )
        photograph(chromium, page)
    README.write_text(with_verdict(README.read_text("utf-8"), transcript), "utf-8")


if __name__ == "__main__":
    main()
