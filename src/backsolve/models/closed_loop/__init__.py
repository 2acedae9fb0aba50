"""The circulation as a closed loop of four chambers, arteries and veins."""
