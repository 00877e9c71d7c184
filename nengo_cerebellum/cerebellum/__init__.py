"""The cerebellar circuit."""
