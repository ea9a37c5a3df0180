"""The audit: whether each merge had a green that prjudge gave, and a record that can be believed."""

from collections import Counter

from prjudge.report.document import Section, Table, counted
from prjudge.report.sample import Sample

# The gravest first.
FLAGS = {
    "tampered": "record tampered with",
    "foreign-green": "green not set by prjudge",
    "no-green": "merged with no green",
    "no-verdict": "no verdict on the merged commit",
}
_SIGNATURES = {
    "valid": "signature checked",
    "unchecked": "signed, but not with the key given here",
    "none": "not signed",
}


def audit(sample: Sample) -> Section | None:
    merged = [(entry, entry.audit) for entry in sample.records if entry.audit]
    if not merged:
        return None
    flags = Counter(flag for _, found in merged for flag in found.flags)
    signatures = Counter(found.signature for _, found in merged)
    rows = [(words, f"{flags[flag]:,}") for flag, words in FLAGS.items()]
    rows.append(("cleared by a person", f"{sum(bool(entry.cleared_by) for entry, _ in merged):,}"))
    rows += [(words, f"{signatures[kind]:,}") for kind, words in _SIGNATURES.items() if signatures[kind]]
    blocks: list[str | Table] = [Table((f"Of {counted(len(merged), 'merged pull request')}", "Count"), rows)]
    if signatures["unchecked"]:
        blocks.append("To check signatures, run `collect` with the workflow's key as PRJUDGE_SIGNING_KEY.")
    if silent := sum(not found.status for _, found in merged):
        blocks.append(
            f"{silent:,} had no status at all, as in observe mode, on an unguarded branch, or before set-up."
        )
    flagged = [(entry, found) for entry, found in merged if found.flags]
    # One that was merged over a stop comes before one that was never held.
    flagged.sort(key=lambda pair: ([flag not in pair[1].flags for flag in FLAGS][:2], not pair[1].status))
    listing = [
        (
            entry.url,
            ", ".join(FLAGS.get(flag, flag) for flag in found.flags),
            found.status or "none",
            found.merged_by,
        )
        for entry, found in flagged
    ]
    if listing:
        blocks.append(Table(("Pull request", "Flag", "Status", "Merged by"), listing, words=(0, 1, 2, 3)))
    return Section("Audit", blocks)
