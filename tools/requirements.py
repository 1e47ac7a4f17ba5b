"""Prints what pyproject.toml requires for `build` or for one of its extras, one to a line."""

import sys
import tomllib
from pathlib import Path

# An isolated build fetches these itself. Ours isn't isolated, so that it can be resumed.
BUILD_TOOLS = ["cmake>=3.25", "ninja"]


def requirements(group: str) -> list[str]:
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    project = settings["project"]
    if group == "build":
        return [*BUILD_TOOLS, *settings["build-system"]["requires"], *project["dependencies"]]
    return list(project["optional-dependencies"][group])


if __name__ == "__main__":
    print(*requirements(sys.argv[1]), sep="\n")
