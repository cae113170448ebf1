"""Runs clang-tidy on every compiled file, apart from those that passed before with this content."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "eckart/clang-tidy"
OWN_FOLDERS = ("include", "src", "python", "tests", "examples")


def is_own(file: str) -> bool:
    return any(Path(file).is_relative_to(ROOT / folder) for folder in OWN_FOLDERS)


def flags_of(entry: dict[str, str]) -> list[str]:
    words = shlex.split(entry["command"])
    return words[1 : words.index("-o")]


def content_key(entry: dict[str, str], settings: bytes) -> str:
    # Comments and macro definitions are kept, since the checks read them too.
    command = ["clang++", *flags_of(entry), "-E", "-C", "-dD", entry["file"]]
    text = subprocess.run(command, cwd=entry["directory"], capture_output=True).stdout
    content = (shlex.join(command).encode() + text).replace(bytes(ROOT), b"")
    return hashlib.sha256(settings + content).hexdigest()


def passes(entry: dict[str, str], settings: bytes) -> bool:
    mark = CACHE / content_key(entry, settings)
    if mark.exists():
        return True
    own_headers = f"--header-filter=^{ROOT}/({'|'.join(OWN_FOLDERS)})/"
    command = ["clang-tidy", "--quiet", own_headers, entry["file"], "--", *flags_of(entry)]
    tidy = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
    if tidy.returncode != 0:
        print(tidy.stdout or tidy.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("only", nargs="*", default=[""], help="parts of the paths to check")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    entries = [
        entry
        for entry in json.loads((arguments.build / "compile_commands.json").read_text())
        if is_own(entry["file"]) and any(part in entry["file"] for part in arguments.only)
    ]
    version = subprocess.check_output(["clang-tidy", "--version"]).splitlines()[0]
    settings = version + (ROOT / ".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = list(pool.map(partial(passes, settings=settings), entries)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(entries)} files")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
