"""The BERT encoder's runtime, on ONNX Runtime."""
