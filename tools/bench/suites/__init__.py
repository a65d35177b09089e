"""Each module here is a suite of benchmarks."""
