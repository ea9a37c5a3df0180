"""Text, Markdown and SARIF for people and tools. `escape` is the one place that defuses untrusted text."""
