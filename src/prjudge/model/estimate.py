"""What a judgement will probably cost, for a forecast. The spending cap does not rest on this."""

from prjudge.change import Change
from prjudge.dependencies import lock_summary
from prjudge.model.prices import Tokens, price_of
from prjudge.model.prompts import judge_instructions, read_data
from prjudge.policy import Policy
from prjudge.verdict import Depth, Usage

# Assumptions, which docs/providers.md states.
BYTES_PER_TOKEN = 2.5
OUTPUT_TOKENS = 1_000
_LINE_NUMBER_BYTES = 4


def estimate(change: Change, policy: Policy, model: str, depth: Depth, runs: int) -> Usage:
    """As if the context filled its budget, and the model called no tool."""
    instructions = judge_instructions(policy.language, policy.model.house_rules)
    size = len(f"{instructions}{read_data('findings.schema.json')}".encode()) + _diff_size(change)
    if depth == "thorough":
        size += policy.model.context_characters
    count = runs * round(size / BYTES_PER_TOKEN)
    # With tools on offer, the input is written to the cache.
    tokens = Tokens(cache_write=count) if depth == "thorough" else Tokens(count)
    tokens = tokens._replace(output=runs * OUTPUT_TOKENS)
    price = price_of(model, policy.model.prices)
    return Usage(count, tokens.output, round(price.of(tokens), 6) if price else None)


def _diff_size(change: Change) -> int:
    """Close to what `build_material` writes, without the time that masking whole files takes."""
    total = 0
    for file in change.files:
        text = lock_summary(file, change) or file.patch
        total += len(file.path) + len(text.encode(errors="replace")) + _LINE_NUMBER_BYTES * text.count("\n")
    return total
