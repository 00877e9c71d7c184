"""Reads a lab's table of trials. `reading` gives the steps in their order."""
