"""Whether a model can be trusted: influence, tests, verdicts, and what to plot."""
