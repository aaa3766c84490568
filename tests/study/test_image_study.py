"""The steps of the study on images, run in this process."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

pytest.importorskip("transformers")
import torch
from generated_images import SETTINGS, write_dinov2, write_images, write_resnet

from boostprune.core.files import read_archive
from boostprune.study.engine.config import check_config
from boostprune.study.engine.job import Job, planned_function
from boostprune.study.engine.plan import Plan
from boostprune.study.shift.images.analysis import mean_errors
from boostprune.study.shift.plan import plan_shift

pytestmark = pytest.mark.slow
WITH_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
EACH_SETTING = pytest.mark.parametrize(
    ("model", "tuned"),
    [("my resnet", tuned) for tuned in ("head", "last_block", "all")]
    + [("my dinov2", tuned) for tuned in ("last_layer", "last_block", "all")],
)


@pytest.fixture
def planned(root, tmp_path, monkeypatch):
    """Return the plan, and the step that scores the pool whose target is `light`."""
    monkeypatch.chdir(tmp_path)
    write_images(tmp_path / "images")
    write_resnet(tmp_path / "my resnet")
    write_dinov2(tmp_path / "my dinov2")
    schema = yaml.safe_load((root / "workflow/schemas/config.schema.yaml").read_text())
    config = {}
    for name in ("datasets", "thesis", "shift"):
        config |= yaml.safe_load((root / f"config/{name}.yaml").read_text())
    config |= {"datasets": ["wine"], "repeats": 1, "experiments": {}}

    def plan(label="target light, seed 0", **changes):
        shift = {"datasets": [{"name": "mine", "path": "images"}], "images": SETTINGS | changes}
        shift["images"] = config["shift"]["images"] | shift["images"]
        plan = Plan(check_config(config | {"shift": config["shift"] | shift}, schema))
        return plan, next(s for s in plan_shift(plan)[2] if s.label == label)

    return plan


def make(plan, path, order=sorted):
    """Make a planned file and all that it needs."""
    step = plan.steps[path]
    if not Path(path).exists():
        inputs = {n: p if isinstance(p, str) else order(p) for n, p in step.inputs.items()}
        for paths in inputs.values():
            for needed in np.atleast_1d(paths):
                make(plan, str(needed), order)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        job = Job(step.settings | step.location, step.key, inputs, {"archive": path})
        planned_function(step.function)(job)


def scores(plan, step, order=sorted):
    make(plan, step.path, order)
    graphs, about = read_archive(step.path, "image scores")
    return graphs, pd.DataFrame(about["scores"]), pd.DataFrame(about["members"])


def forget_pool():
    for path in Path("results/cache").glob("image_*/*/*.npz"):
        if path.parts[2] in ("image_probes", "image_members", "image_scores"):
            path.unlink()


def stored_members(step, name):
    """One array of each member, in order. Each has a file of its own."""
    files = [read_archive(path, "image members")[0] for path in step.inputs["members"]]
    return np.array([arrays[f"{number}/{name}"] for number, arrays in enumerate(files)])


@EACH_SETTING
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=WITH_CUDA)])
def test_each_setting_learns_and_scores_its_members_rightly(planned, model, tuned, device):
    plan, step = planned(model=model, tuned=tuned, device=device)
    _, rows, members = scores(plan, step)
    y = read_archive(step.inputs["targets"][0], "image features")[0]["y"]
    stored, names = (
        stored_members(step, "0/target"),
        read_archive(step.inputs["members"][0], "image members")[0],
    )
    assert any("body" in name for name in names) == (tuned != "head")
    assert members["augmented"].tolist() == [tuned == "all"] * 3
    assert members["source_error"].min() < 50  # guessing gets 67
    voted = rows.query("combination == 'probabilities' and method not in ('probe', 'random')")
    for row in voted.itertuples():
        probabilities = sum(stored[int(member)] for member in row.members.split())
        assert row.error == pytest.approx(100 * np.mean(probabilities.argmax(axis=1) != y))
    errors = voted.set_index("method")["error"]
    assert errors["oracle"] <= voted.query("k == 2")["error"].min()
    assert errors["best_single"] == members["error"][members["source_error"].idxmin()]


@WITH_CUDA
@EACH_SETTING
def test_a_gpu_repeats_itself_and_gives_the_probe_of_the_cpu(planned, model, tuned):
    probes, members = [], []
    for device in ("cpu", "cuda", "cuda"):
        forget_pool()
        plan, step = planned(model=model, tuned=tuned, device=device)
        make(plan, step.path)
        probes.append(read_archive(step.inputs["probe"], "linear probe")[0]["weight"])
        members.append(stored_members(step, "0/target"))
    np.testing.assert_allclose(probes[1], probes[0], atol=0.02 * np.abs(probes[0]).max())
    np.testing.assert_array_equal(members[1], members[2])


def test_target_labels_reach_neither_training_nor_selection(planned, monkeypatch):
    plan, step = planned()
    graphs, honest, _ = scores(plan, step)
    forget_pool()

    def relabelled(path, *arguments, **options):
        arrays, about = read_archive(path, *arguments, **options)
        if path in step.inputs["targets"] and arrays:
            arrays["y"] = (arrays["y"] + 1) % 3
        return arrays, about

    monkeypatch.setattr("boostprune.study.shift.images.sources.read_archive", relabelled)
    same_graphs, rows, _ = scores(plan, step)
    np.testing.assert_equal(same_graphs, graphs)
    real = honest["method"] != "oracle"
    assert rows["members"][real].equals(honest["members"][real])
    assert not rows["error"].equals(honest["error"])


def test_a_single_source_is_scored_on_each_other_domain(planned):
    plan, step = planned("source light, seed 0", single_source=True)
    _, rows, members = scores(plan, step)
    (source,) = (read_archive(path, "image features")[1] for path in step.inputs["sources"])
    assert {source["domain"], *rows["source"]} == {"light"}
    removals = pd.DataFrame(read_archive(step.path, "image scores")[1]["removals"])
    assert rows["domain"].nunique() == 2
    for place, path in enumerate(step.inputs["targets"]):
        arrays, about = read_archive(path, "image features")
        stored, y = stored_members(step, f"{place}/target"), arrays["y"]
        own = members[members["domain"] == about["domain"]]
        assert own["error"].tolist() == pytest.approx(100 * (stored.argmax(2) != y).mean(axis=1))
        whole = np.mean(stored.sum(0).argmax(1) == y)
        gains = [np.mean(np.delete(stored, m, 0).sum(0).argmax(1) == y) - whole for m in range(3)]
        own = removals[removals["domain"] == about["domain"]].query("combination != 'weights'")
        assert own["gain"].tolist() == pytest.approx(100 * np.array(gains))


def test_members_do_not_depend_on_how_many_share_a_job(planned):
    np.testing.assert_equal(*(scores(*planned(members_per_job=n))[0] for n in (1, 2)))


def test_the_order_of_a_jobs_inputs_changes_nothing(planned):
    plan, step = planned()
    _, rows, members = scores(plan, step)
    forget_pool()
    _, same_rows, same_members = scores(plan, step, lambda paths: sorted(paths, reverse=True))
    assert same_rows.equals(rows)
    assert same_members.equals(members)


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"k": 1}, ["scores"] * 3),
        ({"device": "cuda"}, ["features", "probes", *["members"] * 3, "scores"] * 3),
        ({"members": 4}, ["members", "scores"] * 3),
        ({"steps": 5}, ["members", "members", "members", "scores"] * 3),
    ],
)
def test_a_change_recomputes_only_what_follows_it(planned, change, stages):
    new = planned(**change)[0].steps.keys() - planned()[0].steps.keys()
    assert sorted(path.split("/")[2].removeprefix("image_") for path in new) == sorted(stages)


def test_an_absent_device_is_refused_and_not_replaced(planned, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(ValueError, match=r"shift\.images\.device is cuda.*Set it to cpu"):
        scores(*planned(device="cuda"))


def test_differences_are_paired_within_a_pool():
    rows = [
        {"dataset": "d", "domain": domain, "seed": seed, "combination": how, "k": 2, "weight": None}
        | {"method": method, "error": level + 7 * seed + offset + gain, "balanced_error": 0}
        for domain, level in (("a", 10), ("b", 40))
        for seed in range(3)
        for how, offset in (("probabilities", 0), ("weights", 5))
        for method, gain in (("plain", 0), ("tep_paper", -1))
    ]
    means = mean_errors(pd.DataFrame(rows), "domain", []).set_index(["method", "combination"])
    tep = means.loc["tep_paper", "weights"]
    assert tep[["error", "vs_plain", "vs_plain_interval"]].tolist() == [36, -1, 0]
    assert tep["error_interval"] == pytest.approx(2.7764 * 7 / 6**0.5, rel=1e-4)  # t with 4 df
