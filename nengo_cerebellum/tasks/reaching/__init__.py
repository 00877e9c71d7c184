"""Reaching with a planar arm, helped by an inverse and a forward model."""
