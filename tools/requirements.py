"""Prints every requirement in pyproject.toml, so that they install without building eckart."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for group in [project["dependencies"], *project["optional-dependencies"].values()]:
        print(*(line for line in group if not line.startswith("eckart[")), sep="\n")
