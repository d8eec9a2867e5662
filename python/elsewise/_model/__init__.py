"""The user's models: how each kind is read, and how the model itself is asked."""
