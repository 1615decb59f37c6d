"""The widgets. They show the follower's findings, and hand the user's actions to the logic."""
