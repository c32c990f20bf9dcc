"""The report: one offline page that answers a water manager's questions from the result files."""
