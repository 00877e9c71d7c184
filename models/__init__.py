"""One file per model for the Nengo GUI, each with its layout."""
