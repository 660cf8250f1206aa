"""The edition of the built-in redaction rules."""

# Raise it when the rules mask more: owners of older homes are then told to run `netlift redact`.
RULES_VERSION = 4
