"""Proof on a team's own history: backtests, outcome labels, comparisons and reports."""
