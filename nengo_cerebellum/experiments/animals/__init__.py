"""Experiments on the in-vivo circuit, as a cerebellum lab does them on animals."""
