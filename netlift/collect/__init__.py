"""Live intake: OTLP over HTTP and a queue of native events, stored as desensitized batches."""
