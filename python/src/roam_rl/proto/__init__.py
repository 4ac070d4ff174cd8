"""The stubs of `roam.v1`, which are generated from `proto/` when the package is built."""
