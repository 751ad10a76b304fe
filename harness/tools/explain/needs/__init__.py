"""What each release needs, and the errors that come of not having it."""
