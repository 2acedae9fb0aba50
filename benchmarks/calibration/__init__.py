"""How many model runs the agents need, beside the best optimisers."""
