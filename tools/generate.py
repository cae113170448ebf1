"""Write the registry, the Python classes and the reference pages from the public headers.

generator/headers.py lists the annotations that a header may use.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from generator.cpp import cpp_files
from generator.headers import HeaderError, read_methods
from generator.python import python_files
from generator.reference import reference_files

ROOT = Path(__file__).resolve().parents[1]


def formatted(name: str, text: str) -> str:
    ruff = [sys.executable, "-m", "ruff"]
    clang_format = [["clang-format", f"--assume-filename={name}"]]
    commands = {
        ".cpp": clang_format,
        ".hpp": clang_format,
        ".py": [
            # Each module is given every import; this drops the unused and sorts the rest.
            [*ruff, "check", "-q", "--select=F401,I,RUF022", "--fix", f"--stdin-filename={name}"],
            [*ruff, "format", "-q", f"--stdin-filename={name}"],
        ],
    }
    for command in commands.get(Path(name).suffix, []):
        text = subprocess.check_output(command, input=text, text=True, cwd=ROOT)
    return text


def generate() -> dict[Path, str]:
    methods = read_methods(ROOT / "include")
    files = cpp_files(methods) | python_files(methods, ROOT) | reference_files(methods)
    return {ROOT / name: formatted(name, text) for name, text in files.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if stale")
    check = parser.parse_args().check
    try:
        wanted = generate()
    except HeaderError as error:
        sys.exit(str(error))
    folders = {path.parent for path in wanted}
    present = {p: p.read_text() for folder in folders for p in folder.glob("*") if p.is_file()}
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if check and stale:
        names = ", ".join(str(path.relative_to(ROOT)) for path in stale)
        sys.exit(f"stale: {names}; run tools/generate.py")
    for path in stale:
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
