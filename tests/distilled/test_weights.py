import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from harness.core.errors import InputError
from harness.distilled.features.inputs import FEATURE_VALUES, NESTING_FEATURES
from harness.distilled.network.model import Network, networks_of, weights_of
from harness.distilled.network.weights import Size, load_weights
from tests.distilled.test_grammar import GRAMMAR


def written(path, format):
    """One network, as the first format held it: with no number in its names, and no coverage."""
    network = Network(Size(width=32, heads=2, encoder_layers=1), len(GRAMMAR.symbols), GRAMMAR.places).half()
    weights_of([network], GRAMMAR).save(path)
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["parser"])
    old = {"format": format, "size": header["size"], "ops": header["ops"]}
    tensors = {name: tensor for name, tensor in network.state_dict().items() if name != "coverage"}
    save_file(tensors, path, {"parser": json.dumps(old)})
    return tensors


def test_weights_of_the_first_format_load_whole(tmp_path):
    tensors = written(tmp_path / "old.safetensors", 1)
    (network,) = networks_of(load_weights(tmp_path / "old.safetensors"))
    loaded = network.state_dict()
    assert not loaded.pop("coverage").any() and loaded.keys() == tensors.keys()
    features, before = loaded.pop("features"), tensors["features"].float()
    assert all(torch.equal(tensor, tensors[name].float()) for name, tensor in loaded.items())
    # The rows that the first format never read now repeat those that it did.
    unread = [FEATURE_VALUES * feature + value for feature in NESTING_FEATURES for value in range(4, 16)]
    rows = [row - row % FEATURE_VALUES + row % 4 if row in unread else row for row in range(len(before))]
    assert torch.equal(features, before[rows])


def test_weights_of_a_later_format_are_refused(tmp_path):
    written(tmp_path / "new.safetensors", 99)
    with pytest.raises(InputError, match="later release"):
        load_weights(tmp_path / "new.safetensors")
