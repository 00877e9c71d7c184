"""The report of an animal experiment."""
