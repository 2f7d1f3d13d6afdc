"""The science: samplers, statistics and exact results for random graphs. Arrays in, arrays out."""
