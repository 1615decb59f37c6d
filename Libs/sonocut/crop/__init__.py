"""From an image and a box to the grey pixels that a method reads."""
