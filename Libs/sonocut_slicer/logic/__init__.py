"""What the user can do, one job to a file. Nothing here touches a widget or the layout."""
