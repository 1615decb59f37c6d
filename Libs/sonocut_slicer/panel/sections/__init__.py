"""The parts of the panel, from top to bottom. Each is handed what it needs, and knows no other."""
