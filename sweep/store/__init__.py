"""The Zarr store: its format, and reading, writing and checking it. docs/store.md describes the format."""
