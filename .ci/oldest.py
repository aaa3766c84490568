"""Print pip constraints that hold each dependency at the release of its lower bound."""

import re
import tomllib
from pathlib import Path

for line in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    name, bound = re.findall(r"^([\w-]+).*?>=([\d.]+)", line)[0]
    print(f"{name}=={bound}.*")
