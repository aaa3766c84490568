"""What several parts of the package share: seeds, files, kernels, checks and the pool."""
