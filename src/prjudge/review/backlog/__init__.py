"""Backlog tickets, read-only."""
