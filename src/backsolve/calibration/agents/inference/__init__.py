"""From a case's runs and slopes to intervals, for either agent."""
