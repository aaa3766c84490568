"""The config, the plan, and the helpers that the rules use. Parsing writes no file."""

import re
from pathlib import Path
from types import SimpleNamespace

from snakemake.utils import min_version

from boostprune.pruning.catalogue import BUILT_IN
from boostprune.pruning.registry import find_pruner
from boostprune.study.engine.code_hash import code_hash, script_hash
from boostprune.study.engine.config import MAIN, load_config
from boostprune.study.engine.plan import Plan
from boostprune.study.engine.step import CACHE, digest
from boostprune.study.engine.own_pools import paper_parts
from boostprune.study.thesis.recipe import RECIPE, override_notice
from boostprune.study.shift.plan import plan_shift
from boostprune.study.shrink.plan import plan_shrink

min_version("9.27")
ROOT = Path(workflow.basedir)

try:
    PLAN = Plan(load_config(ROOT, config))
    SHIFT_POOL_STEPS, SHIFT_SCORE_STEPS, IMAGE_SCORE_STEPS = plan_shift(PLAN)
    SHRINK_STEPS = plan_shrink(PLAN)
except ValueError as error:
    raise WorkflowError(f"boostprune: {error}") from None

RESULTS, FIGURES = PLAN.results, PLAN.figures
LOGS = f"logs/{PLAN.config['study']}"
SHOWN_CONFIG = {k: v for k, v in PLAN.config.items() if not k.endswith(("mirror", "sources"))}

# Each name here has a rule analyse_<name>.
EXPERIMENTS = ["variants", "exhaustive", "optimum", "curves", "calibration"]
THESIS = ["datasets", "results", "comparison", "vote_effect", *EXPERIMENTS, "timing", "claims"]
QUESTIONS = ["noise", "base_learner", "pool_size", "choose_k", "leaderboard"]
# An experiment with `metrics` gets such a rule from paper.smk.
PAPERS = {name: paper for name, paper in PLAN.experiments.items() if paper.is_a_paper}
OWN_POOLS = PLAN.experiments[MAIN].arms[""]["is_own_pool"]
SHIFT = ["shift"] * bool(SHIFT_SCORE_STEPS) + ["shift_images"] * bool(IMAGE_SCORE_STEPS)
ANALYSES = [*PAPERS, *THESIS, *QUESTIONS, "sharpness", "shrink", "report", "extended_report"]

# Per k: the names of the tables of g̃ and of test error.
THESIS_TABLES = {21: ["table4", "table5"], 31: ["table6", "table7"], 51: ["table8", "table9"]}
TABLES = [
    [k, *THESIS_TABLES.get(k, [f"objective_k{k}", f"test_error_k{k}"])]
    for k in PLAN.experiments[MAIN].arms[""]["ks"]
]

TIMED = {name: PLAN.job(PLAN.timing(name).path) for name in ("timing", "leaderboard_timing")}
EVERY_CORE = 4096  # scaled down to --cores, so that a timed job runs alone; it uses one thread

COMPILED_EARLY = [m for m in PLAN.experiments[MAIN].arms[""]["methods"] if m in BUILT_IN]
KERNELS_KEY = digest([code_hash(find_pruner(method).location[0]) for method in COMPILED_EARLY])
KERNELS = f"{CACHE}/kernels/{KERNELS_KEY}.txt"


wildcard_constraints:
    dataset=r"[^/]+",
    key=r"[0-9a-f]+",


def planned(pattern):
    """Return functions that look up, in the plan, the job for a file that matches `pattern`."""

    def job(wildcards):
        try:
            return PLAN.job(pattern.format(**wildcards))
        except ValueError as error:
            raise WorkflowError(f"boostprune: {error}") from None

    return SimpleNamespace(
        path=pattern,
        input=lambda name: lambda wildcards: job(wildcards).inputs[name],
        task=lambda wildcards: task(job(wildcards)),
        label=lambda wildcards: job(wildcards).label,
    )


def task(step):
    """What a planned job is told. Snakemake cannot see into a namespace, and need not: the key is
    in the file's name or stamp. So moving a mirror, say, reruns nothing."""
    return SimpleNamespace(**step.task)


def stamp(name, script=None, also=()):
    """An analysis's stamp, which changes with the config and with the code that its script runs."""
    code = script_hash(ROOT / f"workflow/scripts/{script or name}.py")
    data = [step.key for step in PLAN.data.values()]
    return PLAN.stamps.add(name, digest([code, SHOWN_CONFIG, data, *also]))


def settings(**given):
    """What an analysis is told."""
    level = PLAN.config["significance"]
    common = {"significance": level, "labels": PLAN.config["labels"]}
    return {"results": RESULTS, "figures": FIGURES, **common, **given}


def voting(experiment):
    """What a caption says of how an experiment was run."""
    arm = next(iter(PLAN.experiments[experiment].arms.values()))
    return {"vote": arm["vote"], "notice": override_notice(PLAN.config)}


def rules_by_arm(experiment):
    arms = PLAN.experiments[experiment].arms
    return [[name, {key: arm[key] for key in RECIPE}] for name, arm in arms.items()]


def result(name):
    return report(f"{RESULTS}/{name}.csv", category="Results")


def results(*names):
    return [result(name) for name in names]


def tables(*names):
    shown = [report(f"{RESULTS}/tables/{name}.html", category="Tables") for name in names]
    return shown + expand(f"{RESULTS}/tables/{{name}}.{{kind}}", name=names, kind=["md", "tex"])


def figures(*names):
    shown = [report(f"{FIGURES}/{name}.png", category="Figures") for name in names]
    return shown + [f"{FIGURES}/{name}.pdf" for name in names]


def outputs(*analyses):
    return [path for name in analyses for path in getattr(rules, f"analyse_{name}").output]


def one_of(names):
    """A wildcard constraint that matches just these names, and nothing if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"
