"""The command line: parse, call the API, present. Heavy imports wait for their command."""
