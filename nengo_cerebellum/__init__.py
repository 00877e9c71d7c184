"""A spiking cerebellum for Nengo that learns to move an arm."""
