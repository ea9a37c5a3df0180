"""What a judgement will probably cost, for a forecast. The spending cap does not rest on this."""

import json

from prjudge.change import Change
from prjudge.dependencies import lock_summary
from prjudge.model.prices import Tokens, price_of
from prjudge.model.prompts import findings_schema, judge_instructions
from prjudge.policy import Policy
from prjudge.verdict import Depth, Usage

# Assumptions, which docs/providers.md states.
BYTES_PER_TOKEN = 2.5
OUTPUT_TOKENS = 1_000
# Of the changes that get a first look, as in the trial.
CLOSE_LOOK_SHARE = 0.2
_LINE_NUMBER_BYTES = 4


def estimate(change: Change, policy: Policy, model: str, depth: Depth, runs: int) -> Usage:
    """As if the context filled its budget, and the model called no tool."""
    fixed = judge_instructions(policy) + json.dumps(findings_schema())
    quick = (len(fixed.encode()) + _diff_size(change)) / BYTES_PER_TOKEN
    thorough = quick + policy.model.context_characters / BYTES_PER_TOKEN
    if depth == "quick":
        quick_runs, thorough_runs = runs, 0.0
    elif depth == "auto" and runs == 1:
        quick_runs, thorough_runs = 1, CLOSE_LOOK_SHARE
    else:
        quick_runs, thorough_runs = 0, runs
    # With tools on offer, the input is written to the cache.
    tokens = Tokens(
        input=round(quick * quick_runs),
        cache_write=round(thorough * thorough_runs),
        output=round(OUTPUT_TOKENS * (quick_runs + thorough_runs)),
    )
    price = price_of(model, policy.model.prices)
    return Usage(tokens.all_input, tokens.output, round(price.of(tokens), 6) if price else None)


def _diff_size(change: Change) -> int:
    """Close to what `build_material` writes, without the time that masking whole files takes."""
    total = 0
    for file in change.files:
        text = lock_summary(file, change) or file.patch
        total += len(file.path) + len(text.encode(errors="replace")) + _LINE_NUMBER_BYTES * text.count("\n")
    return total
