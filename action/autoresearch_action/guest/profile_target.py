"""The program that `profile` has py-spy start: it repeats a command for a while, and notes how that ended.

py-spy gives up whenever it sees no Python process, and its exit status is not the command's.
"""

import os
import sys
import time


def main(command: str, seconds: str) -> None:
    deadline = time.monotonic() + float(seconds)
    while (status := os.system(command)) == 0 and time.monotonic() < deadline:
        pass
    with open(os.path.join(os.environ["TMPDIR"], "status"), "w") as file:
        file.write(str(os.waitstatus_to_exitcode(status)))


if __name__ == "__main__":
    main(*sys.argv[1:])
