"""What is drawn for a lesion, and the follower that keeps all of it current."""
