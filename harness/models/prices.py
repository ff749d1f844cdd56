"""What a call costs: by the prices in the model's config, or else by the `genai-prices` snapshot."""

from functools import cache
from importlib.metadata import version

from harness.core.errors import InputError
from harness.core.reply import Request, Usage
from harness.models.protocol import Model, Prices, Traits, traits

BATCH_RATE = 0.5
"""Applied here, because `genai-prices` silently gives the full price for the batch tier."""
_FRAMING_TOKENS = 64


def snapshot() -> str:
    return f"genai-prices {version('genai-prices')}"


def price(model: Model, usage: Usage | None) -> float | None:
    """Dollars for one request, or None if unknown. Rates rise with length: add prices, never tokens."""
    if usage is None:
        return None
    known = traits(model)
    # Some servers report cached tokens beside the input, not as part of it.
    cached = min(usage.cached_tokens, usage.input_tokens)
    written = min(usage.cache_write_tokens, usage.input_tokens - cached)
    usage = Usage(usage.input_tokens, usage.output_tokens, cached, written)
    if known.prices != Prices():
        return _given_price(known.prices, usage)
    return None if known.in_process else _listed_price(model.name, known, usage)


def worst_price(model: Model, request: Request) -> float:
    """The most that a request can cost: a token for every byte, and the longest reply allowed."""
    longest = traits(model).max_tokens
    texts = [message.content for message in request.messages] + [repr(request.json_schema)]
    tokens = sum(len(text.encode()) + _FRAMING_TOKENS for text in texts)
    plain = price(model, Usage(tokens, longest or 0))
    if plain is None:
        raise InputError(
            f"A budget needs the price of {model.name}, which is unknown. "
            "Set model.prices.input and model.prices.output, in dollars per million tokens."
        )
    if longest is None:
        raise InputError(
            f"A budget needs a limit on the replies of {model.name}. "
            "Set model.max_tokens, or run without spending.budget_usd."
        )
    return max(plain, price(model, Usage(tokens, longest, cache_write_tokens=tokens)) or 0.0)


def _given_price(prices: Prices, usage: Usage) -> float:
    assert prices.input is not None and prices.output is not None
    read = prices.input if prices.cached_input is None else prices.cached_input
    write = prices.input if prices.cache_write is None else prices.cache_write
    fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
    inputs = fresh * prices.input + usage.cached_tokens * read + usage.cache_write_tokens * write
    return (inputs + usage.output_tokens * prices.output) / 1e6


def _listed_price(name: str, known: Traits, usage: Usage) -> float | None:
    import genai_prices

    provider = _provider(name, known.endpoint)
    if provider is None:
        return None
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    tier = {"service_tier": known.service_tier} if known.service_tier else None
    return float(genai_prices.calc_price(counts, name, provider_id=provider, price_context=tier).total_price)


@cache
def _provider(name: str, endpoint: str) -> str | None:
    """Whose price list holds this model at this address."""
    from genai_prices.data_snapshot import get_snapshot

    listed = get_snapshot()
    try:
        provider = listed.find_provider(None, None, endpoint)
    except LookupError:
        # At an unlisted address, a closed OpenAI model is behind a proxy. An open one could cost anything.
        if "gpt-oss" in name.lower():
            return None
        provider = listed.find_provider(None, "openai", None)
    return provider.id if provider.find_model(name.lower(), all_providers=listed.providers) else None
