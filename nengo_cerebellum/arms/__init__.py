"""Arms, the forces on them, and plans for their movement."""
