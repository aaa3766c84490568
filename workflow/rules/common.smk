"""The config, the plan, and the helpers that the rules use. Parsing writes no file."""

import fcntl
import sys
from pathlib import Path

import yaml
from snakemake.utils import min_version

from boostprune.pruning.catalogue import BUILT_IN
from boostprune.study.datasets.outage import forget_outage
from boostprune.study.engine.code_hash import script_hash
from boostprune.study.engine.config import BUILT_IN as OUR_EXPERIMENTS, MAIN, load_config, method_names
from boostprune.study.engine.few_datasets import few_datasets_notices
from boostprune.study.engine.own_pools import paper_parts
from boostprune.study.engine.plan import Plan, file_hash, splitting
from boostprune.study.engine.progress import Progress
from boostprune.study.engine.record import commit, save_record
from boostprune.study.engine.snakemake_insides import lift_rate_limit, local_cores, pending_jobs, quote_interpreter, replace_progress
from boostprune.study.engine.trial import try_options
from boostprune.study.savings.plan import plan_savings
from boostprune.study.shift.plan import plan_shift
from boostprune.study.shrink.plan import plan_shrink
from boostprune.study.thesis.recipe import RECIPE, override_notice

min_version("9.27")
ROOT = Path(workflow.basedir)

try:
    PLAN = Plan(load_config(ROOT, config))
    SHIFT_POOL_STEPS, SHIFT_SCORE_STEPS, IMAGE_SCORE_STEPS = plan_shift(PLAN)
    SHRINK_STEPS = plan_shrink(PLAN)
    EARLY_STEPS, SHRUNK_STEPS = plan_savings(PLAN)
except ValueError as error:
    raise WorkflowError(f"boostprune: {error}") from None

RESULTS, FIGURES = PLAN.results, PLAN.figures
LOGS = f"logs/{PLAN.config['study']}"
MAIN_ARM = PLAN.experiments[MAIN].arms[""]
SHOWN_CONFIG = {k: v for k, v in PLAN.config.items() if not k.endswith(("mirror", "sources"))}
SHOWN_CONFIG["vote"] = MAIN_ARM["vote"]

# Each name here has a rule analyse_<name>.
EXPERIMENTS = ["variants", "exhaustive", "optimum", "curves", "calibration"]
THESIS = ["datasets", "results", "comparison", "vote_effect", *EXPERIMENTS, "timing", "claims", "savings"]
QUESTIONS = ["noise", "base_learner", "pool_size", "choose_k", "leaderboard"]
# An experiment with `metrics` gets such a rule from paper.smk.
PAPERS = {name: paper for name, paper in PLAN.experiments.items() if paper.is_a_paper}
SHIFT = ["shift"] * bool(SHIFT_SCORE_STEPS) + ["shift_images"] * bool(IMAGE_SCORE_STEPS)
ANALYSES = [*PAPERS, *THESIS, *QUESTIONS, "boosting_or_bagging", "sharpness", "savings_shrunk", "shrink", "report", "extended_report"]

# Per k: the names of the tables of g̃ and of test error.
THESIS_TABLES = {21: ["table4", "table5"], 31: ["table6", "table7"], 51: ["table8", "table9"]}
TABLES = [[k, *THESIS_TABLES.get(k, [f"objective_k{k}", f"test_error_k{k}"])] for k in MAIN_ARM["ks"]]

TIMED = {name: PLAN.timing(name) for name in ("timing", "leaderboard_timing", *PAPERS)}
EVERY_CORE = 4096  # scaled down to --cores, so that a timed job runs alone; it uses one thread
OWN_METHODS = sorted(set(method_names(PLAN.experiments.values())) - set(BUILT_IN))
BY_KEY = {step.key: step for step in PLAN.steps.values()}
LOCKS = []
PROGRESS = Progress(PLAN)
# Where data comes from and where a run goes change no result.
FREE_SETTINGS = ("study", "mirror", "shift_mirror", "shrink_mirror", "openml_server", "download_seconds")


wildcard_constraints:
    dataset=r"[^/]+",
    key=r"[0-9a-f]+",


def step_of(wildcards, path):
    """The plan's step for a cached file, which its key names, or for a result with a fixed path."""
    step = PLAN.steps.get(path.format(**wildcards)) if path else BY_KEY.get(wildcards.key)
    if step is None:
        raise WorkflowError(f"boostprune: {wildcards.dataset} is not part of this study.")
    return step


def needed(name, path=None):
    """One of the inputs that the plan gives a job."""
    return lambda wildcards: step_of(wildcards, path).inputs[name]


def planned(field, path=None):
    """A job's settings, its code's hash, its libraries' versions or its label."""
    if field == "label":  # a message, so it is kept untracked in the same way as `location`
        return lambda wildcards, input: step_of(wildcards, path).label
    return lambda wildcards: getattr(step_of(wildcards, path), field)


def location(wildcards, input):
    """Where data or plugins are. Snakemake does not track a function of `input`, which suits this:
    their content is in the key, so moving them should rerun nothing."""
    return step_of(wildcards, None).location


def code(script):
    """The hash of the code that an analysis runs, and of its libraries' versions."""
    return script_hash(ROOT / f"workflow/scripts/{script}.py")


def shown_as_is(wildcards):
    """A report also shows the commit, and the published run on images."""
    return commit(), file_hash(ROOT / "results/published/images/run.json")


def settings(**given):
    """What an analysis is told."""
    common = {"significance": PLAN.config["significance"], "labels": PLAN.config["labels"]}
    common["has_suite"] = any("suite" in source for source in PLAN.config["sources"].values())
    return {"results": RESULTS, "figures": FIGURES, "own_methods": OWN_METHODS, **common, **given}


def voting(experiment):
    """What a caption says of how an experiment was run."""
    arm = next(iter(PLAN.experiments[experiment].arms.values()))
    return {"vote": arm["vote"], "notice": override_notice(PLAN.config)}


def what_is_timed():
    """The methods of Table 3, and whether the thesis timed its own on such pools."""
    experiment = PLAN.experiments["timing"]
    is_boosted = all(arm["ensemble"] == "boosting" for arm in experiment.arms.values())
    is_thesis_pool = is_boosted and experiment.datasets == ["diabetes"]
    return {"methods": method_names([experiment]), "is_thesis_pool": is_thesis_pool}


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


def report_settings(name, extended):
    """What a report is told. Only an extended one has the studies of shift."""
    return {
        "name": name,
        "config": SHOWN_CONFIG,
        "notice": override_notice(PLAN.config),
        "tables": TABLES,
        "fair_votes": FAIR_VOTES,
        "extended": extended,
        "shift": SHIFT * extended,
    }


def splits_of(*experiments):
    return [path for name in experiments for path in PLAN.scores(name)]


def publishing(study, **given):
    """What a job needs to tell whether this run may be published."""
    given |= {"study": study, "lock": str(ROOT / "requirements.lock")}
    if study == "images":
        return settings(shift=PLAN.config["shift"], **given)
    wanted = load_config(ROOT, yaml.safe_load((ROOT / "config/publish.yaml").read_bytes()))
    departures = [key for key in wanted if key not in FREE_SETTINGS and PLAN.config[key] != wanted[key]]
    return settings(departures=departures, **given)


def own_papers(wildcards):
    """Table 1, and the outputs of the config's own `metrics` and of its experiments that have some."""
    if names := [name for name in PAPERS if name not in OUR_EXPERIMENTS]:
        return outputs("datasets", *names)
    raise WorkflowError("boostprune: the target paper needs metrics, as in metrics: [error]")


onstart:
    # The profile turns off Snakemake's lock, which would outlive a killed run. This one does not.
    LOCKS.append(open(".snakemake/boostprune.lock", "w"))
    try:
        fcntl.flock(LOCKS[0], fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise WorkflowError("boostprune: another run is using this folder.") from None
    forget_outage()
    lift_rate_limit(workflow)
    quote_interpreter()
    jobs = pending_jobs(workflow)
    try:
        try_options(PLAN, jobs.values())
    except ValueError as error:
        raise WorkflowError(f"boostprune: {error}") from None
    # A rule would have to be an ancient input of every other, and that hides their changed params.
    save_record(f"{RESULTS}/run.json", PLAN.config)
    PROGRESS.begin(jobs, local_cores(workflow))
    replace_progress(PROGRESS.after)
    logger.info(PROGRESS.opening())
    for notice in filter(None, [override_notice(PLAN.config), *few_datasets_notices(PLAN, jobs.values())]):
        print(f"boostprune: {notice}", file=sys.stderr)


onsuccess:
    from boostprune.study.package.descriptor import write_package  # slow to import

    # No rule could make the guide, as it covers whatever this run and earlier ones have made.
    write_package(Path(RESULTS), Path(FIGURES), PLAN.config["study"])
    print(PROGRESS.closing())
