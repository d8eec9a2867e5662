"""The user's tables: the forms in which they come, and their cells as the library takes them."""
