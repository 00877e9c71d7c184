"""Cells and fixed synapses whose cost follows the spikes, not the synapses."""
