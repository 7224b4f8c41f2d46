"""One module a command. Each imports its heavy libraries inside main(), so that --help is quick."""
