"""SonoCut's part of the scene: typed records on hidden nodes, with a format number and migrations."""
