"""What runs leave behind, and the questions that it answers."""
