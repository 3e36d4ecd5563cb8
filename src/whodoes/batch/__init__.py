"""Jobs over many inputs."""
