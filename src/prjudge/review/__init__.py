"""A review of a change against its requirements. It is advice for people, and never feeds a verdict."""
