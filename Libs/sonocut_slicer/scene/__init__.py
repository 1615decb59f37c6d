"""From the records to the model and back: reading, writing, removing and undoing."""
