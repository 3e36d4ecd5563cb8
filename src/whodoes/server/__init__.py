"""`whodoes serve`: the web app and the HTTP API."""
