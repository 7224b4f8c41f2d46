"""The job graph, runner set-up and the command line."""
