"""Testing a real graph: reading it, making it simple, and judging its degrees."""
