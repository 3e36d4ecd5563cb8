"""The big pretrained networks in PyTorch, with the parameter names of their checkpoints."""
