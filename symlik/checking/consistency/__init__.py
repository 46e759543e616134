"""Check a display against the document's own earlier equations, in floats and with no model."""
