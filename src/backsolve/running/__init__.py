"""Workers, the journal and progress."""
