"""What a job keeps in its output folder, so that the same command goes on from there."""
