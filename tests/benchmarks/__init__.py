"""Benchmarks: python -m tests.benchmarks [SECTION ...]. They need the `bench` extra and an idle machine."""
