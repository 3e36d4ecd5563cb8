"""The big pretrained networks: their sources in PyTorch, and loading them for any device."""
