"""A drop-in for `nengo.Simulator` that runs a model's operators in one loop."""
