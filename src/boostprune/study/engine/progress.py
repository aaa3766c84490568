"""How much of a run's training and pruning is done, and how long the rest will take."""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from boostprune.core.files import write_text

AGENDA = Path(".snakemake/boostprune-agenda.json")
RELIABLE_SHARE = 0.02  # before this, start-up and compiling would swamp an estimate


def start_agenda(seconds_by_file: Mapping[str, float]) -> None:
    """Note the time, and which of these files are still to be made."""
    files = {file: seconds for file, seconds in seconds_by_file.items() if not Path(file).exists()}
    write_text(AGENDA, json.dumps({"started": time.time(), "files": files}))


def outlook() -> str:
    """Return the share of the agenda that is done, and the time left at the pace so far."""
    if not AGENDA.is_file():
        return ""
    agenda = json.loads(AGENDA.read_text())
    done = sum(seconds for file, seconds in agenda["files"].items() if Path(file).exists())
    if not done:
        return ""
    share = done / sum(agenda["files"].values())
    text = f"{int(100 * share)}% of the training and pruning is done"
    if RELIABLE_SHARE <= share < 1:
        minutes = (time.time() - agenda["started"]) * (1 / share - 1) / 60
        text += f", about {minutes:.0f} min left" if minutes >= 1 else ", under a minute left"
    return text
