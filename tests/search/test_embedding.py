import socket

import pytest

from harness.core.errors import InputError, ModelUnavailable
from harness.search import embedding
from harness.search.embedding import embed, embed_cached, load_model


def test_like_meanings_are_near():
    doctor, physician, tram = embed(["doctor", "physician", "tram"])
    assert doctor @ physician > doctor @ tram + 0.3


def test_a_text_is_embedded_once(monkeypatch):
    first = embed_cached(["a ferry", "a tram", "a ferry"])
    monkeypatch.delattr(embedding, "embed")
    assert embed_cached(["a tram", "a ferry"]).tolist() == first[1:].tolist()


def test_unpadded_batches_give_each_text_its_own_vector():
    texts = ["zip code", "StuID, LName, Fname", "city name", "a b " * 400, ""]
    assert embed_cached(texts, unpadded=True) == pytest.approx(embed(texts), abs=1e-3)


def test_a_downloaded_model_loads_quietly_with_no_network(monkeypatch, capfd):
    load_model()
    capfd.readouterr()
    calls = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: calls.append(address))
    assert embedding._load.__wrapped__(embedding.MINILM).encode("a").shape == (384,)
    assert (calls, *capfd.readouterr()) == ([], "", "")


def test_a_missing_model_says_what_to_download(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailable, match="hf download nobody/nothing"):
        load_model("nobody/nothing")


def test_a_damaged_cache_says_what_to_delete(monkeypatch, tmp_path):
    monkeypatch.setenv("SQLHARNESS_CACHE", str(tmp_path))
    embed_cached([])
    (store,) = tmp_path.glob("embeddings/*")
    store.write_text("not a database")
    with pytest.raises(InputError, match=f"{store.name}.*delete it"):
        embed_cached(["a tram"])
