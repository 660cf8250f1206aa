"""Live intake: OTLP over HTTP and a queue of native events, landed as desensitized batches."""
