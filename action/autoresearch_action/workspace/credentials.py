"""The passwords and tokens that `setup` is given, and keeping them out of what it leaves behind."""

import base64
import contextlib
import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote_to_bytes

IN_URL = re.compile(rb"(?<=://)(?P<user>[^\s/:@]*:)?(?P<secret>[^\s/]+)@")
IN_SETTING = re.compile(
    rb"(?i)(token|password|passphrase|_auth)(\"?[ \t]*=[ \t]*[\"']?|>|\" value=\")(?P<secret>[^\s\"'<$]+)"
)
# Such a secret is no word that a file could hold by chance, so it is looked for by itself too.
DISTINCT = re.compile(rb"(?=.*\d).{12,}|.{20,}")


class Credentials:
    """Each spelling is replaced by asterisks of the same length, so that binary files keep their layout."""

    def __init__(self, env: Mapping[str, str], files: Iterable[Path]) -> None:
        texts = [os.fsencode(value) for value in env.values()]
        for file in files:
            with contextlib.suppress(OSError):
                texts.append(file.read_bytes())
        masks: dict[bytes, bytes] = {}
        for found in (
            found for text in texts for form in (IN_URL, IN_SETTING) for found in form.finditer(text)
        ):
            secret, user = found["secret"], found.groupdict().get("user")
            if found.re is IN_URL and not user and not DISTINCT.fullmatch(secret):
                continue  # a user's name, as in ssh://git@
            before, after = (
                found.string[found.start() : found.start("secret")],
                found.string[found.end("secret") : found.end()],
            )
            masks[found[0]] = before + b"*" * len(secret) + after
            spellings = [secret, unquote_to_bytes(secret)]
            if user:
                spellings.append(base64.b64encode(unquote_to_bytes(user + secret)))
            masks |= {each: b"*" * len(each) for each in spellings if DISTINCT.fullmatch(each)}
        self._masks = sorted(masks.items(), key=lambda item: -len(item[0]))

    def masked(self, text: str) -> str:
        return self._masked(text.encode()).decode(errors="replace")

    def mask_files(self, root: Path, since: float) -> None:
        """Of the files changed after `since`. Each is replaced, as it may be a hard link to the caller's."""
        for folder, _, names in os.walk(root) if self._masks else ():
            for path in (Path(folder, name) for name in names):
                if path.lstat().st_ctime > since and self._holds_any(path):
                    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as new:
                        new.write(self._masked(path.read_bytes()))
                    shutil.copystat(path, new.name)
                    Path(new.name).replace(path)

    def _holds_any(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file() or not path.stat().st_size:
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return any(content.find(spelling) >= 0 for spelling, _ in self._masks)

    def _masked(self, content: bytes) -> bytes:
        for spelling, mask in self._masks:
            content = content.replace(spelling, mask)
        return content
