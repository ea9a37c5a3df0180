"""Reads records: the report, in a terminal, as a page and as CSV, and the comparison of two runs."""
