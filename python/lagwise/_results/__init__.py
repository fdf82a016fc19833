"""What calls return: the fit base classes, forecasts, responses, tests, summaries and files."""
