"""What is drawn and written of a calibration."""
