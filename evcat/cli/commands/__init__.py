"""One module per job. Each registers its commands with `evcat.cli.app.command`."""
