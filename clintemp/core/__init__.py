"""What every layer shares: notes, labels, schemas, arrays and errors."""
