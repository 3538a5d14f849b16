"""Text, markup, plots, the report and the worked solution. Nothing here computes a statistic."""
