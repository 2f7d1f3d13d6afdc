"""Lazy summaries, tables, plots and the report. It reads a Dataset, and never runs a study."""
