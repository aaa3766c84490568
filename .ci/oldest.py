"""Print pip constraints that hold each dependency at the release of its lower bound."""

import re
import tomllib
from pathlib import Path

for line in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    for name, bound in re.findall(r"^([\w-]+).*?>=([\d.]+)", line):
        print(f"{name}=={bound}.*")
