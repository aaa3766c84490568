"""The networks of the study on images, against transformers and our exact functions."""

import copy
import json

import numpy as np
import pytest

pytest.importorskip("transformers")
import torch
from generated_images import write_dinov2, write_resnet

from boostprune import average_weights
from boostprune.pruning.topology.fisher import fisher_information
from boostprune.study.engine.job import Job
from boostprune.study.shift.images import augmentation, backbone, choices
from boostprune.study.shift.images.device import use_device
from boostprune.study.shift.images.fisher import authors_fisher, paper_fisher
from boostprune.study.shift.images.network import (
    Layers,
    Network,
    apply,
    cut_backbone,
    get_weights,
    on_device,
)
from boostprune.study.shift.images.pool import Predictions
from boostprune.study.shift.images.training import Run

pytestmark = pytest.mark.slow
RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(200, 1, 1, 4)).astype(np.float32)
PIXELS = RNG.integers(256, size=(70, 16, 16, 3), dtype=np.uint8)


def small_network(seed):
    torch.manual_seed(seed)
    body = Layers([torch.nn.Conv2d(4, 6, 1), torch.nn.Tanh()])
    return Network(body, {"weight": torch.randn(3, 6), "bias": torch.zeros(3)})


@pytest.mark.parametrize(
    ("write", "tuned", "n_tuned"),
    [
        (write_resnet, "head", 0),
        (write_resnet, "last_layer", 3680),  # its last stage has one layer
        (write_resnet, "last_block", 3680),
        (write_resnet, "all", 6056),
        (write_dinov2, "head", 0),
        (write_dinov2, "last_layer", 16 + 280 + 8 + 16),  # norm, MLP, scale, last norm
        (write_dinov2, "last_block", 16 + 288 + 8 + 320),  # norm, attention, scale, the above
        (write_dinov2, "all", 704 + 616 + 632),  # embeddings, first block, the above
    ],
)
def test_both_parts_together_are_the_pretrained_network(tmp_path, write, tuned, n_tuned):
    pretrained, stored = write(tmp_path / "network"), tmp_path / "network.npz"
    backbone.fetch(Job({"model": str(tmp_path / "network")}, "", {}, {"archive": stored}))
    frozen, body = cut_backbone(stored, tuned)
    ours = apply(body, apply(frozen, PIXELS, np.float32), np.float32)
    standard = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    theirs = pretrained(torch.tensor(standard).float().permute(0, 3, 1, 2)).pooler_output.detach()
    np.testing.assert_allclose(ours.squeeze(), theirs.squeeze(), atol=1e-4)
    assert sum(parameter.numel() for parameter in body.parameters()) == n_tuned


@pytest.mark.parametrize(
    ("change", "message"),
    [({"model_type": "vit"}, "does not describe a ResNet"), ({"depths": [1, 2]}, "it lacks")],
)
def test_a_model_that_would_be_partly_random_is_refused(tmp_path, change, message):
    write_resnet(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        backbone.load_backbone(str(tmp_path))


def test_the_fisher_estimates_approach_their_exact_values():
    network, rng = small_network(0), np.random.default_rng(0)
    rows = INPUTS[:20]
    repeated = np.tile(rows, (800, 1, 1, 1))
    exact = np.concatenate([part.ravel() for part in fisher_information(network, rows)])
    np.testing.assert_allclose(paper_fisher(network, repeated, rng), exact, rtol=0.2)

    parameters, exact = list(network.parameters()), 0
    for logit in network(torch.from_numpy(rows)).flatten():
        gradients = torch.autograd.grad(logit, parameters, retain_graph=True)
        exact += torch.cat([part.flatten() for part in gradients]).numpy() ** 2 / len(rows)
    np.testing.assert_allclose(authors_fisher(network, repeated, rng), exact, rtol=0.2)


@pytest.fixture(scope="module")
def pool():
    networks = [small_network(seed) for seed in range(6)]
    probabilities = np.array([network.probabilities(INPUTS) for network in networks])
    weights = [get_weights(network) for network in networks]
    return networks, Predictions(INPUTS, probabilities, weights, copy.deepcopy(networks[0]))


@pytest.mark.parametrize("kept", [[3], [4, 0, 2], [1, 5]])
def test_members_are_combined_by_probabilities_or_by_weights(pool, kept):
    networks, predictions = pool
    members, rows = [networks[member] for member in kept], torch.from_numpy(INPUTS)
    voted = sum(member(rows).softmax(1) for member in members).argmax(1)
    merged = average_weights(members)(rows).argmax(1)
    np.testing.assert_array_equal(predictions.of(kept, "probabilities"), voted)
    np.testing.assert_array_equal(predictions.of(kept, "weights"), merged)
    assert torch.equal(voted, merged) == (len(kept) == 1)


def test_a_selection_does_not_depend_on_which_others_are_made(pool):
    _, held = pool
    graphs = choices.similarities(held.probabilities, *np.random.default_rng(0).random((2, 6, 9)))

    def choose(weights):
        settings, y = {"k": 3, "weight": 1.0, "weights": weights}, held.of([0, 1], "probabilities")
        made = choices.choose(held, y, graphs, settings, np.random.default_rng(0))
        return {(c["method"], c.get("weight"), np.array(c["subsets"]).tobytes()) for c in made}

    assert choose([]) < choose([0.1, 10.0])


def test_a_removal_drops_the_worst_member_or_a_twin():
    y = np.zeros(100, int)
    answers = np.zeros((4, 100), int)
    for member, wrong in enumerate([slice(0, 5), slice(5, 11), slice(11, 15), slice(15, 35)]):
        answers[member, wrong] = 1
    held, graph = Predictions(None, np.eye(2)[answers], [], None), np.eye(4)
    graph[0, 1] = graph[1, 0] = 1
    removed = choices.choose_removals(held, y, {"fisher": graph}, {"weight": 1.0}, RNG)
    assert removed == {"plain": 3, "tep": 1}


def test_greedy_selection_keeps_a_member_unless_it_does_harm():
    right = {(2,): 5, (2, 0): 4, (2, 3): 5, (2, 3, 1): 7}
    assert choices.greedy([2, 0, 3, 1], lambda kept: right[tuple(kept)]) == [2, 3, 1]


def test_the_authors_selection_keeps_the_better_half_unless_they_are_twins():
    cost, graph = np.diag([0.1, 0.11, 0.2, 0.21, 0.3, 0.31]), np.eye(6)
    assert sorted(choices.as_authors(cost, graph)) == [0, 1, 2]
    graph[0, 1] = graph[1, 0] = 1
    # The relaxation splits a share between twins, so it drops both.
    assert sorted(choices.as_authors(cost, graph)) == [2, 3, 4]


def test_a_job_asks_for_deterministic_algorithms():
    torch.use_deterministic_algorithms(False)
    assert use_device("cpu") == torch.device("cpu")
    assert torch.are_deterministic_algorithms_enabled()


def test_a_network_and_its_inputs_go_to_the_device_of_its_layers():
    """Torch's device `meta` holds no numbers, but refuses to mix with the CPU as a GPU does."""
    body = Layers([torch.nn.Conv2d(4, 6, 1)], torch.device("meta"))
    with pytest.warns(UserWarning, match="meta parameter"):
        network = Network(body, {"weight": torch.zeros(3, 6), "bias": torch.zeros(3)})
    assert network(on_device(np.zeros((2, 1, 1, 4)), network)).device.type == "meta"


def test_a_ramp_rises_for_a_fifth_of_the_steps_and_then_falls():
    ramp = [Run(10, 1, 8.0, schedule="ramp").rate(step) for step in range(1, 11)]
    assert ramp == pytest.approx([4, 8, 8, 7, 6, 5, 4, 3, 2, 1])
    assert Run(10, 1, 8.0).rate(1) == 8


def test_augmentation_flips_half_and_greys_a_tenth():
    torch.manual_seed(0)
    left_is_lit = torch.zeros(2000, 8, 8, 3)
    left_is_lit[:, :, :4] = torch.tensor([250.0, 150.0, 50.0])
    changed = augmentation.augment(left_is_lit)
    flipped = changed[:, :, 0].sum((1, 2)) < changed[:, :, -1].sum((1, 2))
    grey = changed.std(dim=3).amax((1, 2)) < 1e-3
    assert flipped.float().mean() == pytest.approx(0.5, abs=0.04)
    assert grey.float().mean() == pytest.approx(0.1, abs=0.03)
    assert 0 <= changed.min() < changed.max() <= 255
