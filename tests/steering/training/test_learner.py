import numpy as np
import pytest

from steering.features import FeatureSpec
from steering.model import Model, Wiring, softmax
from steering.training import Settings, losses
from steering.training.descent import descend, objective
from steering.training.layers import Dropout, Network, Parameter, he, initial_layers, xavier
from steering.training.optimisers import Adam, Momentum, one_cycle
from steering.training.ridge import fit_ridge

IMAGE = [0, 0, 12, 11, 0, 15, 13, 5, 7, 0, 0, 0, 12, 0, 10, 14]
FIRST_WEIGHTS = [1, -3, 1, 4, -2, 6, -3, 5, 0, -1, 0, -1, 2, 0, 1, -7]
SECOND_WEIGHTS = [1, 1, -1, 1, -2, 3, -3, 1, 2, -1, 0, -1, 4.5, 0, 1, -7]
SIX_IMAGES = np.array(
    [
        [0, 0, 5, 4, 0, 10, 14, 3, 2, 12, 11, 2, 4, 4, 1, 0],
        [0, 1, 4, 4, 2, 11, 12, 2, 3, 14, 10, 0, 4, 5, 0, 0],
        [0, 8, 8, 0, 0, 12, 12, 0, 0, 10, 10, 0, 0, 8, 8, 0],
        [0, 0, 6, 14, 0, 6, 12, 10, 0, 15, 20, 11, 6, 11, 5, 0],
        [0, 10, 10, 0, 0, 11, 11, 0, 0, 12, 12, 0, 0, 11, 11, 0],
        [10, 8, 10, 0, 12, 20, 12, 0, 0, 15, 10, 6, 0, 8, 6, 0],
    ],
    np.float32,
)
SIX_LABELS = np.array([-5, 10, 0, 6, 0, -7], np.float32)
PLAIN_PIXELS = FeatureSpec((4, 4), (0, 4), (4, 4), ("gray",), standardise=False)


def linear_model(weights):
    layer = (np.array(weights, np.float32)[:, None] * 255, np.zeros(1, np.float32))
    return Model(PLAIN_PIXELS, np.zeros(16, np.float32), (layer,))


@pytest.mark.parametrize(("weights", "answer"), [(FIRST_WEIGHTS, 68), (SECOND_WEIGHTS, -10)])
def test_the_worked_image_gives_its_answer(weights, answer):
    model = linear_model(weights)
    reduced = model.spec.reduce(np.array(IMAGE, np.uint8).reshape(4, 4))
    assert model.outputs(model.centred(reduced[None]))[0, 0] == pytest.approx(answer, abs=1e-4)


def test_a_fit_beats_the_worked_weights():
    worked = SIX_IMAGES @ np.array(SECOND_WEIGHTS)[:, None]
    assert losses.absolute(worked, SIX_LABELS)[0].sum() == pytest.approx(11)
    weights, bias = fit_ridge([(SIX_IMAGES, SIX_LABELS[:, None])], 0.01)
    assert losses.absolute(SIX_IMAGES @ weights + bias, SIX_LABELS)[0].sum() < 11


def test_the_worked_logits_give_their_cross_entropy():
    logits = np.array([[13, -7, 11], [13, -7, 14]], np.float32)
    assert softmax(logits)[0] == pytest.approx([0.8808, 0, 0.1192], abs=1e-4)
    first_bin = np.full(2, -1, np.float32)
    assert losses.cross_entropy(logits, first_bin)[0] == pytest.approx([0.1269, 1.3133], abs=1e-4)


@pytest.mark.parametrize("penalty", [0, 0.5])
def test_ridge_in_batches_is_least_squares(penalty):
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(3, 1, (60, 5)), rng.normal(size=(60, 2))
    weights, biases = fit_ridge([(inputs[:25], targets[:25]), (inputs[25:], targets[25:])], penalty)
    stacked = np.block([[inputs, np.ones((60, 1))], [np.sqrt(60 * penalty) * np.eye(5), np.zeros((5, 1))]])
    reference = np.linalg.lstsq(stacked, np.vstack([targets, np.zeros((5, 2))]))[0]
    assert np.vstack([weights, biases]) == pytest.approx(reference, abs=1e-5)


@pytest.mark.parametrize("loss", [*losses.ON_ANGLE, *losses.ON_BINS])
@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize("batch_norm", [False, True])
def test_gradients_match_finite_differences(loss, activation, batch_norm):
    rng = np.random.default_rng(1)
    widths = (4, 5, 3, 6 if loss in losses.ON_BINS else 2)  # the last output is a pace
    network = Network(initial_layers(widths, activation, rng), activation, rng, 0.3, batch_norm)
    for parameter in network.parameters:
        parameter.value = rng.normal(0, 0.7, parameter.value.shape)
    inputs, targets, state = rng.normal(size=(7, 4)), rng.uniform(-1, 1, (7, 2)), rng.bit_generator.state

    def evaluate():
        rng.bit_generator.state = state  # the same units drop each time
        return objective(network.forward(inputs), targets, loss)

    network.backward(evaluate()[1])
    for parameter in network.parameters:
        for index in np.ndindex(parameter.value.shape):
            parameter.value[index] += 1e-6
            above = evaluate()[0]
            parameter.value[index] -= 2e-6
            below = evaluate()[0]
            parameter.value[index] += 1e-6
            assert parameter.gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-5)


def test_folding_batch_normalisation_changes_no_output():
    rng = np.random.default_rng(0)
    network = Network(initial_layers((16, 8, 8, 1), "relu", rng), "relu", rng, batch_norm=True)
    for parameter in network.parameters:
        parameter.value += rng.normal(0, 0.3, parameter.value.shape).astype(np.float32)
    inputs = rng.normal(2, 3, (50, 16)).astype(np.float32)
    for _ in range(200):  # until the running statistics are this batch's
        outputs = network.forward(inputs)
    folded = Model(PLAIN_PIXELS, np.zeros(16, np.float32), network.folded())
    assert folded.outputs(inputs) == pytest.approx(outputs, abs=1e-3)


def test_initialisations_have_their_published_variances():
    rng = np.random.default_rng(0)
    assert he(400, 100, rng).var() == pytest.approx(2 / 400, rel=0.03)
    assert xavier(400, 100, rng).var() == pytest.approx(2 / 500, rel=0.03)


def test_dropout_keeps_the_mean():
    outputs = Dropout(0.25, np.random.default_rng(0)).forward(np.ones((200, 200), np.float32))
    assert (outputs.mean(), (outputs == 0).mean()) == pytest.approx((1, 0.25), abs=0.01)


def test_adam_is_the_published_rule_with_decoupled_decay():
    rng, parameter = np.random.default_rng(0), Parameter(np.ones(3), decays=True)
    optimiser, value, first, second = Adam([parameter], weight_decay=0.1), np.ones(3), 0, 0
    for step in range(1, 20):
        parameter.gradient = gradient = rng.normal(size=3)
        optimiser.step(0.01)
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        value = value * (1 - 0.001) - 0.01 * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step))
    assert parameter.value == pytest.approx(value, abs=1e-6)


def test_momentum_gathers_speed():
    parameter = Parameter(np.zeros(1))
    parameter.gradient, optimiser = np.ones(1), Momentum([parameter])
    optimiser.step(1), optimiser.step(1)
    assert parameter.value == pytest.approx(-1 - 1.9)


def test_the_schedule_climbs_and_then_falls_to_nothing():
    assert one_cycle(0) == 0 < one_cycle(0.05) < one_cycle(0.1) > one_cycle(0.5) > one_cycle(1) == 0


def test_training_stops_early_and_keeps_a_model_from_before_it_overfitted():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(64, 16)).astype(np.float32)
    start = Model(PLAIN_PIXELS, np.zeros(16, np.float32), initial_layers((16, 32, 1), "relu", rng), Wiring())
    noise, opposite = (inputs, inputs[:, :1]), (inputs, -inputs[:, :1])
    model, history = descend(
        start, lambda: [noise] * 5, 100, 5, opposite, Settings(loss="squared"), rng, lambda _: None
    )
    assert len(history.held_out) < 100
    assert objective(model.outputs(inputs), opposite[1], "squared")[0] < history.held_out[-1] / 2
