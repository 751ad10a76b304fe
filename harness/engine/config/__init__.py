"""Matrix files, scenario files and flags, as typed values."""
