"""From an observation to a verdict. Nothing here runs or stores anything."""
