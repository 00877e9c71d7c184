"""The synergy arm points through prisms or with a tool, and a cerebellum adapts it."""
