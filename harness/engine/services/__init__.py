"""What a case may ask to have around it."""
