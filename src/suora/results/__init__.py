"""What users hold: a fit, many fits, and their verdicts."""
