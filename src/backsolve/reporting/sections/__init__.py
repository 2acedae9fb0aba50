"""What is drawn and written of an inversion."""
