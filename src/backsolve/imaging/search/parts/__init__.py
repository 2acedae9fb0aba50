"""What a sketch of the ground is drawn from."""
