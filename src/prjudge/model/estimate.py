"""What a judgement will probably cost, for a forecast. The spending cap does not rest on this."""

from prjudge.change import Change
from prjudge.model.material import build_material
from prjudge.model.prices import Tokens, price_of
from prjudge.model.prompts import judge_instructions, read_data
from prjudge.policy import Policy
from prjudge.verdict import Depth, Usage

# Assumptions, which docs/providers.md states with their grounds.
BYTES_PER_TOKEN = 3.0
OUTPUT_TOKENS = 1_000


def estimate(change: Change, policy: Policy, model: str, depth: Depth, runs: int) -> Usage:
    """As if the context filled its budget, and the model called no tool."""
    texts = (
        judge_instructions(policy.language, policy.model.house_rules),
        read_data("findings.schema.json"),
        build_material(change, policy).text,
    )
    size = sum(len(text.encode()) for text in texts)
    if depth == "thorough":
        size += policy.model.context_characters
    tokens = tokens_for(size * runs, depth)._replace(output=OUTPUT_TOKENS * runs)
    price = price_of(model, policy.model.prices)
    return Usage(tokens.all_input, tokens.output, round(price.of(tokens), 6) if price else None)


def tokens_for(size: int, depth: Depth) -> Tokens:
    """The input of a first request of so many bytes. With tools on offer, it is written to the cache."""
    count = round(size / BYTES_PER_TOKEN)
    return Tokens(cache_write=count) if depth == "thorough" else Tokens(count)
