"""From proofs to what people read: formulas, prose, documents, and a writer for each format."""
