"""The report's sections. Each takes a Sample, and returns None if it has nothing to say."""
