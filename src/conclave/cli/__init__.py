"""The command line. Handlers import what they need when called, so that --help stays quick."""
