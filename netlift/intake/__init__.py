"""From log files to the durable, desensitized record and its session index."""
