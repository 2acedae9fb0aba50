"""Workers, output folders, progress and provenance."""
