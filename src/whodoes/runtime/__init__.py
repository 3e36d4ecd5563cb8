"""Running graphs on ONNX Runtime, and the files that they are made from."""
