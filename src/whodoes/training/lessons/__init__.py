"""Teaching the default model a user's own verbs and objects."""
