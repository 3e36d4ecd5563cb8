"""Following a boxed thing from frame to frame."""
