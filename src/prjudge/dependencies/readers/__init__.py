"""One small reader for each format: text in, an Inventory out."""
