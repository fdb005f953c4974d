"""Setting a repository up: `evalgate init` and the JSON Schemas."""
