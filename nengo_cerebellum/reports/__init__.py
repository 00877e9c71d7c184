"""Figures, tables and the HTML report of a finished run."""
