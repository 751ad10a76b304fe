"""The command line. A command parses, calls one tool, and sends its answer."""
